// Runs a kernel, with a fiber for each thread. Each runs as far ahead as it can: a lane to its warp's next exchange, a
// warp to its block's next barrier, and a block until it waits for another. Who goes first is drawn anew after each
// barrier. So where a barrier is missing, some thread soon reads what another has not yet written, or has overwritten.
#pragma once

#include "runtime/gpu/simulator/program.h"
#include "runtime/gpu/simulator/settings.h"

#include <vector>

namespace sdlc::rt::gpu::simulator {

struct Launch {
  const Program *program;
  const Kernel *kernel;
  int device;
  int64_t blocks;
  bool together; ///< Otherwise a block starts only when the one before has finished.
  std::vector<char> parameters;
};

/// Throws a Failure.
void runGrid(const Launch &launch);
/// Starts the sequence of orders anew, from the seed.
void restartGrids();
/// What each block or each thread needs.
int64_t bytesIn(Space space, const Program &program, const Kernel &kernel);

/// What the running thread can do. A `site` identifies an instruction of the kernel.
namespace thread {

int number();
int lane();
int64_t block();
const Launch &launch();

/// The host's address.
uintptr_t read(uint64_t address, uint64_t bytes, uint64_t alignment);
uintptr_t write(uint64_t address, uint64_t bytes, uint64_t alignment);
void poll(uint64_t address);

/// Waits until all lanes of the warp have given a word here, and returns them all.
const uint32_t *exchange(uint32_t word, const void *site);
void barrier(const void *site);
/// Lets all other threads go first.
void pause();
/// Ends the launch. `what` follows the names of the kernel and the thread.
[[noreturn]] void stop(Status status, const char *what);

} // namespace thread
} // namespace sdlc::rt::gpu::simulator
