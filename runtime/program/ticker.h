#pragma once

#include <functional>
#include <string>
#include <thread>

namespace sdlc::program {

/// While it lives, shows on a terminal how long something has taken, once that is long enough to wonder.
class Ticker {
public:
  /// A rank has no terminal. If this variable is set, it sends each detail to its launcher, as a line with this mark.
  static constexpr const char *kRelayVariable = "SDLC_RELAY_PROGRESS";
  static constexpr char kRelayMark = '\1';

  /// Whether a detail would reach a terminal.
  static bool isWatched();

  /// `detail` says how far it has come, or is empty. Another thread calls it.
  explicit Ticker(const std::string &activity, const std::function<std::string()> &detail = {});

private:
  std::jthread thread;
};

} // namespace sdlc::program
