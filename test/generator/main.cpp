// The two steps of campaign.py that need C++:
//   program-generator trace FOLDER OMITTED SEED...     writes FOLDER/pSEED.mlir for each seed
//   program-generator compare FOLDER LIBRARY SEED...   prints "verdict SEED agree|differ|refused" for each

#include "runtime/core/error.h"
#include "test/generator/program.h"

#include <dlfcn.h>

#include <array>
#include <fstream>
#include <span>
#include <vector>

using namespace sdlc;

int main(int argc, char **argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() < 4 || (words[0] != "trace" && words[0] != "compare"))
    rt::fail("usage: program-generator trace FOLDER OMITTED SEED... | compare FOLDER LIBRARY SEED...");
  const auto fileOf = [&](const std::string &seed) { return fmt::format("{}/p{}.mlir", words[1], seed); };
  if (words[0] == "trace") {
    for (const std::string &seed : std::span(words).subspan(3))
      std::ofstream(fileOf(seed)) << generator::traceProgram(std::stoull(seed), std::stoul(words[2]));
    return 0;
  }
  void *library = dlopen(words[2].c_str(), RTLD_NOW);
  if (library == nullptr)
    rt::fail("{}", dlerror());
  for (const std::string &seed : std::span(words).subspan(3)) {
    const generator::Verdict verdict = generator::compareTargets(fileOf(seed), std::stoull(seed), library);
    fmt::print("verdict {} {}\n", seed, std::array{"agree", "differ", "refused"}[static_cast<int>(verdict)]);
  }
  return 0;
} catch (const std::exception &error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
