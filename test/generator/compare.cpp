#include "test/generator/program.h"

#include "runtime/core/error.h"
#include "test/generator/outcome.h"
#include "tools/sdlc-interp/interpret.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <functional>

namespace sdlc::generator {
namespace {

/// Runs `check` in a process of its own, so that a crash or a hang spoils no other program.
bool passesInChild(const std::string &label, const std::function<bool()> &check) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    alarm(kSecondsBeforeHang);
    const bool passed = check();
    std::fflush(stdout);
    _exit(passed ? 0 : 2);
  }
  int status = -1;
  if (child < 0 || waitpid(child, &status, 0) < 0)
    rt::fail("cannot start a process: {}", std::strerror(errno));
  if (WIFSIGNALED(status))
    fmt::print("{}: {}\n", label, strsignal(WTERMSIG(status)));
  return status == 0;
}

/// The interpreter's outcomes, and the verdict if a target agrees with them.
std::pair<std::vector<Outcome>, Verdict> interpret(const Program &program) {
  std::vector<Outcome> expected;
  Verdict verdict = Verdict::Agree;
  for (int run = 0; run < kRuns && verdict != Verdict::Differ; ++run) {
    rt::Context context(1);
    const Arguments arguments(program.seed, run);
    expected.push_back(program.call(std::bind_front(sdlc_interpret, program.path.c_str(), program.name.c_str(), false),
                                    context, arguments));
    if (const std::string &failure = expected.back().failure; !failure.empty()) {
      fmt::print("{} ({}): interp fails: {}\n", program.name, arguments.description(), failure);
      verdict = failure.find("internal error") != std::string::npos ? Verdict::Differ : Verdict::RefusedByBoth;
    }
  }
  return {expected, verdict};
}

} // namespace

Verdict saveExpected(const std::string &folder, uint64_t seed) {
  const Program program(folder, seed);
  const auto [expected, verdict] = interpret(program);
  program.saveExpected(expected);
  return verdict;
}

Verdict compareTargets(const std::string &folder, uint64_t seed, void *library) {
  const Program program(folder, seed);

  const auto [expected, verdict] = interpret(program);
  if (verdict == Verdict::Differ)
    return verdict;

  // Once as a user would run it, and once with the smallest tiles on all threads.
  for (const bool fineGrained : {false, true}) {
    const int threads = fineGrained ? 2 + static_cast<int>(seed % 3) : 2;
    const std::string label =
        fmt::format("{} on {} threads{}", program.name, threads, fineGrained ? " with SDLC_GRAIN=1" : "");
    const auto check = [&] {
      if (fineGrained)
        setenv("SDLC_GRAIN", "1", 1);
      rt::Context context(threads);
      for (int run = 0; run < kRuns; ++run) {
        const Arguments arguments(seed, run);
        const std::string found = difference(expected[run], program.callIn(library, context, arguments));
        if (found.empty() && arguments.areIntact())
          continue;
        fmt::print("{} ({}): {}\n", label, arguments.description(), found.empty() ? "an input changed" : found);
        return false;
      }
      return true;
    };
    if (!passesInChild(label, check))
      return Verdict::Differ;
  }
  return verdict;
}

} // namespace sdlc::generator
