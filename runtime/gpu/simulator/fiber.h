// Stacks that take turns on one thread. A switch saves only the registers that any call must keep, which makes it many
// times cheaper than swapcontext.
#pragma once

#include <cstddef>

namespace sdlc::rt::gpu::simulator {

/// The stack pointer of a fiber that is not running.
using Fiber = void *;

/// Suspends the caller as `from`, and resumes `to`.
extern "C" void sdlcSwitchFiber(Fiber *from, Fiber to);

/// Address space for the stacks of some fibers. Only what they touch takes memory.
class Stacks {
public:
  Stacks() = default;
  Stacks(const Stacks &) = delete;
  ~Stacks();

  /// Abandons the fibers, unless there is room already.
  void reserve(int count, size_t bytesEach);
  /// A fiber on the stack `number` that will call `start`, which must not return.
  Fiber prepare(int number, void (*start)());

private:
  char *memory = nullptr;
  size_t bytes = 0, stride = 0;
};

} // namespace sdlc::rt::gpu::simulator
