#include "runtime/program/ticker.h"

#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>

namespace sdlc::program {

constexpr int kQuietSeconds = 2;

bool Ticker::isWatched() { return isatty(STDERR_FILENO) != 0 || std::getenv(kRelayVariable) != nullptr; }

Ticker::Ticker(const std::string &activity, const std::function<std::string()> &detail) {
  const bool onTerminal = isatty(STDERR_FILENO) != 0;
  if (!onTerminal && (!detail || !isWatched()))
    return;
  thread = std::jthread([=](const std::stop_token &stop) {
    const auto start = std::chrono::steady_clock::now();
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any sleeper;
    int seconds = onTerminal ? kQuietSeconds : 1;
    for (;
         !sleeper.wait_until(lock, stop, start + std::chrono::seconds(seconds), [&] { return stop.stop_requested(); });
         ++seconds) {
      const std::string said = detail ? detail() : "";
      // The cursor returns to the start of the line, so whatever the kernel prints takes the note's place.
      if (onTerminal)
        std::fprintf(stderr, "\033[K%s: %d s%s%s\r", activity.c_str(), seconds, said.empty() ? "" : ", ", said.c_str());
      else if (!said.empty())
        std::fprintf(stderr, "%c%s\n", kRelayMark, said.c_str());
    }
    if (onTerminal && seconds > kQuietSeconds)
      std::fputs("\033[K", stderr);
  });
}

} // namespace sdlc::program
