#include "test/generator/program.h"

#include "runtime/core/error.h"
#include "test/generator/arguments.h"
#include "tools/sdlc-interp/interpret.h"

#include <fmt/ranges.h>

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <functional>
#include <sstream>

namespace sdlc::generator {
namespace {

constexpr int kRuns = 3;
constexpr int kSecondsBeforeHang = 60;

struct OutputType {
  int element, rank;
};

/// From the kernel's first line, which ends like `-> (tensor<?x?xf64>, i1) {`.
std::vector<OutputType> outputTypesIn(const std::string &path) {
  constexpr std::array kElements{"i1", "i32", "i64", "f32", "f64"};
  std::string line;
  std::getline(std::ifstream(path), line);
  std::istringstream results(line.substr(line.rfind("->")));
  std::vector<OutputType> types;
  for (std::string type; std::getline(results, type, ',');) {
    const auto element = std::ranges::find_if(kElements, [&](auto name) { return type.find(name) != type.npos; });
    types.push_back({static_cast<int>(element - kElements.begin()), static_cast<int>(std::ranges::count(type, '?'))});
  }
  return types;
}

struct Outcome {
  struct Array {
    std::vector<int64_t> shape;
    std::vector<long double> elements; ///< Wide enough for any int64.
  };
  std::vector<Array> outputs;
  std::string failure;
};

Outcome call(const std::function<rt::Schedule> &schedule, rt::Context &context, const Arguments &arguments,
             const std::vector<OutputType> &types) {
  Outcome outcome;
  std::vector<rt::Slot> slots;
  for (OutputType type : types)
    slots.resize(slots.size() + 1 + type.rank);
  try {
    context.beginCall(arguments.bytes());
    schedule(&context, arguments.slots(), slots.data());
    rt::Slot *slot = slots.data();
    for (OutputType type : types) {
      Outcome::Array &array = outcome.outputs.emplace_back();
      void *data = type.rank == 0 ? slot : slot->buffer->data;
      for (++slot; std::ssize(array.shape) < type.rank; ++slot)
        array.shape.push_back(slot->i64);
      const rt::View view{data, array.shape.data(), type.rank, static_cast<rt::Element>(type.element)};
      rt::withElementType(view.element,
                          [&]<class T>(T) { array.elements.assign(view.as<T>(), view.as<T>() + view.size()); });
    }
  } catch (const rt::Error &error) {
    outcome.failure = error.what();
  }
  context.pool.reclaim();
  return outcome;
}

/// Empty if there is none. Checks may be reordered, so any two failures agree.
std::string difference(const Outcome &expected, const Outcome &actual) {
  if (expected.failure.empty() != actual.failure.empty())
    return fmt::format("only {} fails: {}{}", actual.failure.empty() ? "interp" : "cpu", expected.failure,
                       actual.failure);
  for (size_t k = 0; k < expected.outputs.size(); ++k) {
    const Outcome::Array &want = expected.outputs[k], &got = actual.outputs[k];
    if (want.shape != got.shape)
      return fmt::format("output {} has shape {}, not {}", k, got.shape, want.shape);
    if (const auto [a, b] = std::ranges::mismatch(want.elements, got.elements); a != want.elements.end())
      return fmt::format("output {} of shape {} has {} at position {}, not {}", k, want.shape, *b,
                         a - want.elements.begin(), *a);
  }
  return "";
}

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

} // namespace

Verdict compareTargets(const std::string &path, uint64_t seed, void *library) {
  const std::string name = kernelName(seed);
  const std::vector<OutputType> types = outputTypesIn(path);
  auto *compiled = reinterpret_cast<rt::Schedule *>(dlsym(library, ("sdlc_schedule_" + name).c_str()));
  if (types.empty() || compiled == nullptr)
    rt::fail("{} has not been traced and compiled", name);

  std::deque<Arguments> arguments;
  std::vector<Outcome> expected;
  Verdict verdict = Verdict::Agree;
  for (int run = 0; run < kRuns; ++run) {
    rt::Context context(1);
    expected.push_back(call(std::bind_front(sdlc_interpret, path.c_str(), name.c_str(), false), context,
                            arguments.emplace_back(seed, run), types));
    if (const std::string &failure = expected.back().failure; !failure.empty()) {
      fmt::print("{} ({}): interp fails: {}\n", name, arguments[run].description(), failure);
      if (failure.find("internal error") != std::string::npos)
        return Verdict::Differ;
      verdict = Verdict::RefusedByBoth;
    }
  }

  // Once as a user would run it, and once with the smallest tiles on all threads.
  for (const bool fineGrained : {false, true}) {
    const int threads = fineGrained ? 2 + static_cast<int>(seed % 3) : 2;
    const std::string label = fmt::format("{} on {} threads{}", name, threads, fineGrained ? " with SDLC_GRAIN=1" : "");
    const auto check = [&] {
      if (fineGrained)
        setenv("SDLC_GRAIN", "1", 1);
      rt::Context context(threads);
      for (int run = 0; run < kRuns; ++run) {
        const std::string found = difference(expected[run], call(compiled, context, arguments[run], types));
        if (found.empty() && arguments[run].areIntact())
          continue;
        fmt::print("{} ({}): {}\n", label, arguments[run].description(), found.empty() ? "an input changed" : found);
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
