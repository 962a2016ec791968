#pragma once

#include "runtime/api/tensor.h"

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

} // namespace sdlc::rt
