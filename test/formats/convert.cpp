// The file formats without the compiler, for tests:
//   sdlc-convert [--threads N] INPUT KIND=OUTPUT...
// KIND is a dtype and a rank or "sparse", as in float64/2. Results go by r0, r1 and so on. An OUTPUT of "-" is not
// written; its shape is printed.

#include "runtime/core/error.h"
#include "runtime/formats/formats.h"

using namespace sdlc;

int main(int argc, char **argv) try {
  std::vector<std::string> words(argv + 1, argv + argc);
  const bool hasThreads = words.at(0) == "--threads";
  rt::Team team(hasThreads ? std::stoi(words.at(1)) : 0);
  words.erase(words.begin(), words.begin() + (hasThreads ? 2 : 0));

  std::vector<formats::Wanted> wanted;
  std::vector<bool> saved;
  formats::Outputs outputs;
  for (const std::string &word : std::span(words).subspan(1)) {
    const size_t slash = word.find('/'), equals = word.find('=');
    const std::string rank = word.substr(slash + 1, equals - slash - 1);
    const bool sparse = rank == "sparse";
    wanted.push_back({formats::dtypeNamed(word.substr(0, slash)).value(), sparse ? 2 : std::stoi(rank), sparse});
    saved.push_back(word.substr(equals + 1) != "-");
    if (saved.back())
      outputs.add(fmt::format("r{}", wanted.size() - 1), word.substr(equals + 1), wanted.back());
  }

  const std::vector<formats::Array> arrays = formats::read(words[0], wanted, team);
  std::vector<formats::Array> results;
  for (size_t k = 0; k < arrays.size(); ++k) {
    if (saved[k])
      results.push_back(arrays[k]);
    else
      fmt::print("{}\n", fmt::join(arrays[k].shape, " x "));
  }
  outputs.write(results, team);
  return 0;
} catch (const rt::Error &error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
