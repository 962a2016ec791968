#pragma once

#include "runtime/core/buffer.h"
#include "runtime/formats/formats.h"

#include <cstring>

namespace sdlc::formats {

/// Returns the whole pages within some bytes to the system. Their contents are lost.
void discardPages(const void *data, int64_t bytes);

/// The bytes of an array being built. Capacity that is never written costs no memory.
class Storage {
public:
  Storage() = default;
  explicit Storage(int64_t bytes) : memory(bytes), used(bytes) {}

  template <class T = char> T *data() const { return memory.data<T>(); }
  template <class T = char> int64_t size() const { return used / static_cast<int64_t>(sizeof(T)); }
  void clear() { used = 0; }

  /// Adds `bytes` at the end and returns them. `fractionRead` of the file predicts the final size.
  char *extend(int64_t bytes, double fractionRead = 0.5) {
    if (used + bytes > memory.size())
      grow(used + bytes, fractionRead);
    used += bytes;
    return data() + used - bytes;
  }
  template <class T> void push(T value) { std::memcpy(extend(sizeof(T)), &value, sizeof(T)); }
  /// Moves the contents of `part` to the end.
  void drain(Storage &part, double fractionRead);

  /// As discardPages, between two byte positions, where that is worth a system call.
  void discard(int64_t begin, int64_t end);
  /// Hands the memory to `array`, and returns its address.
  const void *giveTo(Array &array) &&;

private:
  void grow(int64_t bytes, double fractionRead);

  rt::Memory memory;
  int64_t used = 0;
};

/// The number of elements; an Error if an extent is negative or their bytes would not fit 63 bits.
int64_t countOf(std::span<const int64_t> shape);

Array denseArray(Dtype dtype, std::vector<int64_t> shape, Storage values);

} // namespace sdlc::formats
