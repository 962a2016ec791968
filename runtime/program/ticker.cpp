#include "runtime/program/ticker.h"

#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>

namespace sdlc::program {

constexpr int kQuietSeconds = 2;

Ticker::Ticker(const std::string &activity) {
  if (isatty(STDERR_FILENO) == 0)
    return;
  thread = std::jthread([activity](const std::stop_token &stop) {
    const auto start = std::chrono::steady_clock::now();
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any sleeper;
    int seconds = kQuietSeconds;
    // The cursor returns to the start of the line, so whatever the kernel prints takes the note's place.
    while (
        !sleeper.wait_until(lock, stop, start + std::chrono::seconds(seconds), [&] { return stop.stop_requested(); }))
      std::fprintf(stderr, "\033[K%s: %d s\r", activity.c_str(), seconds++);
    if (seconds > kQuietSeconds)
      std::fputs("\033[K", stderr);
  });
}

} // namespace sdlc::program
