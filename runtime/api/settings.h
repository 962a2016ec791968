#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sdlc::rt {

struct Machine;

/// What `sdlc_set_option` and the options of a run choose for a context's calls.
struct Settings {
  /// Reads a machine file; "" stands for the defaults.
  void describeMachine(const std::string &path);
  std::optional<int> sStep; ///< As Context::sStep. Without it, the kernel's default holds.
  std::shared_ptr<const Machine> machine;
  std::vector<std::string> splits;
  int device = -1;              ///< The GPU's number, or -1 for the default.
  std::optional<void *> stream; ///< The caller's.
};

/// Empty unless all of `text` is a whole number from `least` to `most`.
std::optional<int64_t> parseWhole(std::string_view text, int64_t least, int64_t most);
/// "auto", "off" or a number of steps, as Context::sStep; or empty.
std::optional<int> parseSteps(std::string_view text);
/// What `parseSteps` takes, for messages.
constexpr const char *kStepsSpelling = "auto, off or a whole number from 1 to 1024";

} // namespace sdlc::rt
