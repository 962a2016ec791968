// A sparse matrix on a device, in slices of as many rows as a warp has lanes. A slice's k-th entries lie side by side,
// so their loads coalesce. Long rows stand apart: all warps of the grid sum them in chunks before the slices start.
#pragma once

#include <stdint.h> // NOLINT(modernize-deprecated-headers): device code has no C++ library.

namespace sdlc::rt::gpu {

/// A longer row is cut into chunks, so a matrix has at most one chunk for so many entries.
constexpr int kLongRow = 128;
constexpr int kChunkEntries = 1024;

struct alignas(16) Slice {
  /// The store holds `width` times what is listed here, and then `width` values for each lane.
  enum class Form : int16_t {
    Rows,              ///< Nothing: each lane reads its row from the CSR arrays.
    Columns,           ///< An `int32_t` for each lane, or -1.
    Deltas,            ///< An `int16_t` column less row for each lane, or INT16_MIN.
    Diagonals,         ///< A Diagonal.
    ConstantDiagonals, ///< The same, but all lanes share one value.
  };
  int64_t start; ///< In the store, in bytes.
  int32_t width;
  Form form;
  int16_t hasLongRows;
};

struct alignas(16) Diagonal {
  int64_t offset; ///< Column less row.
  uint64_t lanes; ///< Those with an entry.
};

struct Layout {
  int64_t rows;
  const int64_t *offsets;
  const int32_t *columns;
  const void *values;
  Slice *slices;
  char *store;
  int64_t *firstChunks; ///< For each row, and then the number of all.
  int64_t *chunkRows;
};

/// What the kernels that make a layout take.
struct PackingJob {
  Layout layout;
  int64_t *starts; ///< Each slice's bytes, and then their sums. Null to leave all slices as rows.
  Layout *copy;    ///< On the device.
};

} // namespace sdlc::rt::gpu
