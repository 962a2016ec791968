#pragma once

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
};

/// "auto", "off" or a number of steps, as Context::sStep; or empty.
std::optional<int> parseSteps(std::string_view text);
/// What `parseSteps` takes, for messages.
constexpr const char *kStepsSpelling = "auto, off or a whole number from 1 to 1024";

} // namespace sdlc::rt
