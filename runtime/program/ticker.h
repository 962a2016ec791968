#pragma once

#include <string>
#include <thread>

namespace sdlc::program {

/// While it lives, shows on a terminal how long something has taken, once that is long enough to wonder.
class Ticker {
public:
  explicit Ticker(const std::string &activity);

private:
  std::jthread thread;
};

} // namespace sdlc::program
