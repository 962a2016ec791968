// The serial steps of campaign.py that need C++:
//   program-generator trace FOLDER OMITTED SEED...     writes FOLDER/pSEED.mlir for each seed
//   program-generator compare FOLDER LIBRARY SEED...   prints "verdict SEED agree|differ|refused" for each
//   program-generator expect FOLDER - SEED...          the same for the interpreter alone, whose outcomes it saves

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
  if (words.size() < 4 || (words[0] != "trace" && words[0] != "compare" && words[0] != "expect"))
    rt::fail("usage: program-generator trace FOLDER OMITTED SEED... | compare FOLDER LIBRARY SEED... | expect FOLDER - "
             "SEED...");
  if (words[0] == "trace") {
    for (const std::string &seed : std::span(words).subspan(3))
      std::ofstream(fmt::format("{}/p{}.mlir", words[1], seed))
          << generator::traceProgram(std::stoull(seed), std::stoul(words[2]));
    return 0;
  }
  const bool compares = words[0] == "compare";
  void *library = compares ? dlopen(words[2].c_str(), RTLD_NOW) : nullptr;
  if (compares && library == nullptr)
    rt::fail("{}", dlerror());
  for (const std::string &seed : std::span(words).subspan(3)) {
    const generator::Verdict verdict = compares ? generator::compareTargets(words[1], std::stoull(seed), library)
                                                : generator::saveExpected(words[1], std::stoull(seed));
    fmt::print("verdict {} {}\n", seed, std::array{"agree", "differ", "refused"}[static_cast<int>(verdict)]);
  }
  return 0;
} catch (const std::exception &error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
