#include "runtime/gpu/simulator/streams.h"

namespace sdlc::rt::gpu::simulator {

void Stream::enqueue(std::function<void()> work) {
  // A real driver's queue is finite too.
  constexpr int64_t kMaxWaiting = 4096;
  queue.push_back(std::move(work));
  runUntil(end() - kMaxWaiting);
}

void Stream::runUntil(int64_t position) {
  while (done < position) {
    const std::function<void()> work = std::move(queue.front());
    queue.pop_front();
    ++done;
    try {
      if (!device.failure)
        work();
    } catch (Failure &failure) {
      device.failure = std::move(failure);
    }
  }
}

void Stream::dropAll() {
  done = end();
  queue.clear();
}

} // namespace sdlc::rt::gpu::simulator
