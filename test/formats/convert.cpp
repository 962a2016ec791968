// The file formats without the compiler, for tests:
//   sdlc-convert [--threads N] INPUT KIND=OUTPUT...
// It prints the shape of each array that it does not write.

#include "runtime/core/error.h"
#include "test/formats/kinds.h"

using namespace sdlc;

int main(int argc, char **argv) try {
  std::vector<std::string> words(argv + 1, argv + argc);
  const bool hasThreads = words.at(0) == "--threads";
  rt::Team team(hasThreads ? std::stoi(words.at(1)) : 0);
  words.erase(words.begin(), words.begin() + (hasThreads ? 2 : 0));

  const Kinds kinds(std::span(words).subspan(1));
  const std::vector<formats::Array> arrays = formats::read(words[0], kinds.wanted, team);
  std::vector<formats::Array> results;
  for (size_t k = 0; k < arrays.size(); ++k) {
    if (kinds.saved[k])
      results.push_back(arrays[k]);
    else
      fmt::print("{}\n", fmt::join(arrays[k].shape, " x "));
  }
  kinds.outputs.write(results, team);
  return 0;
} catch (const rt::Error &error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
