#pragma once

#include "runtime/gpu/routines/numbers.h"

namespace sdlc::rt::gpu {

/// Copies `count` elements, whose numbers have a digit for each axis, the innermost first. Strides count elements.
struct BoxJob {
  static constexpr int kAxes = 4;
  struct Axis {
    int64_t extent = 1, fromStride = 0, toStride = 0;
  };
  Numbers from, to;
  int64_t count;
  Axis axes[kAxes];
};

/// Moves elements between arrays of extents (outer, length, inner), as rt::SlicePairs pairs them.
struct SliceJob {
  Numbers block, list;
  int64_t outer, blockLength, listLength, inner;
  const int64_t *indices;
  int64_t origin, first, slices;
  bool takes;
  Combiner combiner;
};

} // namespace sdlc::rt::gpu
