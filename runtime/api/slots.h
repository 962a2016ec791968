#pragma once

#include "runtime/api/tensor.h"
#include "runtime/core/context.h"

namespace sdlc::rt {

/// How many slots of a Schedule an argument or result takes. A sparse matrix has its two extents, then a buffer and a
/// length for each CSR array. Complex numbers add a slot: a scalar's imaginary part, or an array's last extent of 2.
inline int slotCount(const sdlc_parameter &parameter) {
  return (parameter.sparse ? 8 : 1 + parameter.rank) + (isComplex(parameter.dtype) ? 1 : 0);
}

inline int slotCount(std::span<const sdlc_parameter> parameters) {
  int count = 0;
  for (const sdlc_parameter &parameter : parameters)
    count += slotCount(parameter);
  return count;
}

/// Of a sparse matrix whose slots hold its rows, and offsets in the host's memory.
inline int64_t entriesOf(const Slot *slots) {
  return static_cast<const int64_t *>(slots[2].buffer->data)[slots[0].i64];
}

/// The bytes of a dense array, by the extents in its slots.
inline int64_t denseBytes(const sdlc_parameter &parameter, const Slot *slots) {
  uint64_t bytes = bytesOf(parameter.dtype); // An empty array's other extents may overflow.
  for (int axis = 0; axis < parameter.rank; ++axis)
    bytes *= slots[1 + axis].i64;
  return static_cast<int64_t>(bytes);
}

} // namespace sdlc::rt
