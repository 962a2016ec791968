#pragma once

#include "runtime/gpu/routines/numbers.h"

namespace sdlc::rt::gpu {

/// A thread of `multiply_tiles` sums so many rows by so many columns.
constexpr int kPatch = 4;
/// The elements of both factors that a block holds at a time.
constexpr int kStagedElements = 3072;

/// One factor of a product. Its lines are the rows of the left one, or the columns of the right one.
struct Factor {
  Numbers numbers;
  int64_t origin, batchStride, lineStride, depthStride, lines;

  int64_t indexOf(int64_t z, int64_t line, int64_t l) const {
    return origin + z * batchStride + line * lineStride + l * depthStride;
  }
};

struct ContractJob {
  Factor a, b;
  Numbers c;
  int64_t batchStride, rowStride, columnStride; ///< Of c.
  int64_t batch, depth;

  /// Logarithms: a block's threads form rows by columns by slices of the sum, and it stages so many terms at a time.
  int rowBits = 0, columnBits = 0, stageBits = 0;
  /// Each sum is split into parts of `span` terms. If there are several, they go to `partial`: (batch, m, n, parts).
  int64_t parts = 1, span = 0;
  Word *partial = nullptr;
};

/// Copies a factor to (batch, lines, depth).
struct PackJob {
  Factor from;
  Numbers to;
  int64_t batch, depth;
};

} // namespace sdlc::rt::gpu
