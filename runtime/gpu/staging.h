#pragma once

#include "runtime/core/team.h"
#include "runtime/gpu/session.h"

#include <array>

namespace sdlc::rt::gpu {

/// Copies between the device and ordinary memory, through two chunks of page-locked memory: the host works on one while
/// the device works on the other. Between two calls of `reset`, all copies must go to the same stream.
class Staging {
public:
  Staging(const Session &session, int64_t chunkBytes);

  /// Waits only for a chunk that is still being copied.
  void upload(driver::Stream stream, Team *team, void *to, const void *from, int64_t bytes);
  /// Waits for the stream. `bytes` is positive.
  void download(driver::Stream stream, Team *team, void *to, const void *from, int64_t bytes);
  /// For when the stream is known to be idle.
  void reset();

private:
  struct Chunk {
    Session::Owned<void *> memory;
    Session::Owned<driver::Event> copied;
    bool isBusy = false; ///< Whether `copied` must be awaited before the host touches the memory.
  };
  char *memoryOf(Chunk &chunk);
  void markBusy(Chunk &chunk, driver::Stream stream);
  void await(Chunk &chunk);

  const Session &session;
  const driver::Driver &driver;
  const int64_t chunkBytes;
  std::array<Chunk, 2> chunks;
  int current = 0;
  int64_t used = 0; ///< Of the current chunk, by uploads that may still be queued.
};

} // namespace sdlc::rt::gpu
