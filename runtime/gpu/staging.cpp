#include "runtime/gpu/staging.h"

#include "runtime/core/rounding.h"
#include "runtime/schedule/arrays.h"

namespace sdlc::rt::gpu {

constexpr int64_t kAlignment = 64;

Staging::Staging(const Session &session, int64_t chunkBytes)
    : session(session), driver(session.driver), chunkBytes(roundUp(chunkBytes, kAlignment)) {}

char *Staging::memoryOf(Chunk &chunk) {
  if (!chunk.memory) {
    chunk.copied = session.newEvent();
    chunk.memory = session.newPinned(chunkBytes);
  }
  return static_cast<char *>(chunk.memory.get());
}

void Staging::markBusy(Chunk &chunk, driver::Stream stream) {
  driver.check(driver.recordEvent(chunk.copied.get(), stream), "record an event");
  chunk.isBusy = true;
}

void Staging::await(Chunk &chunk) {
  if (std::exchange(chunk.isBusy, false))
    driver.check(driver.synchronizeEvent(chunk.copied.get()), "finish the GPU's work");
}

void Staging::upload(driver::Stream stream, Team *team, void *to, const void *from, int64_t bytes) {
  for (int64_t done = 0; done < bytes;) {
    if (used == chunkBytes) {
      markBusy(chunks[current], stream);
      current = 1 - current;
      used = 0;
      await(chunks[current]);
    }
    const int64_t length = std::min(bytes - done, chunkBytes - used);
    char *staged = memoryOf(chunks[current]) + used;
    copy(team, staged, static_cast<const char *>(from) + done, length);
    used += roundUp(length, kAlignment);
    driver.check(driver.copyToDevice(static_cast<char *>(to) + done, staged, length, stream), "copy to the GPU");
    done += length;
  }
}

// The stream's order lets these copies overwrite what earlier uploads have staged.
void Staging::download(driver::Stream stream, Team *team, void *to, const void *from, int64_t bytes) {
  const auto lengthAt = [&](int64_t start) { return std::min(chunkBytes, bytes - start); };
  const auto chunkAt = [&](int64_t start) -> Chunk & { return chunks[start / chunkBytes % 2]; };
  const auto request = [&](int64_t start) {
    char *source = static_cast<char *>(const_cast<void *>(from)) + start;
    driver.check(driver.copyToHost(memoryOf(chunkAt(start)), source, lengthAt(start), stream), "copy from the GPU");
    markBusy(chunkAt(start), stream);
  };
  request(0);
  for (int64_t start = 0; start < bytes; start += chunkBytes) {
    if (start + chunkBytes < bytes)
      request(start + chunkBytes);
    await(chunkAt(start));
    copy(team, static_cast<char *>(to) + start, chunkAt(start).memory.get(), lengthAt(start));
  }
  reset();
}

void Staging::reset() {
  for (Chunk &chunk : chunks)
    chunk.isBusy = false;
  current = 0;
  used = 0;
}

} // namespace sdlc::rt::gpu
