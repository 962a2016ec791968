// Products with a vector, which generated kernels call between their other stages.
#include "runtime/gpu/sparse/slices.h"

namespace sdlc::rt::gpu {
namespace {

/// Tells the compiler that a pointer which was read from memory is not to shared or private memory.
template <class T> SDLC_INLINE const T [[clang::address_space(1)]] * global(const T *pointer) {
  return (const T [[clang::address_space(1)]] *)pointer; // NOLINT(modernize-avoid-c-style-cast)
}

template <class T> SDLC_INLINE void sumChunks(Workspace *workspace, const Layout &layout, const T *x, double *sums) {
  const int64_t chunks = layout.firstChunks[layout.rows];
  if (chunks == 0)
    return;
  kWarp.shareInGrid(chunks, [&](int64_t chunk, bool) {
    const int64_t row = layout.chunkRows[chunk];
    const int64_t begin = layout.offsets[row] + (chunk - layout.firstChunks[row]) * kChunkEntries;
    const auto length = static_cast<int>(lesser<int64_t>(layout.offsets[row + 1] - begin, kChunkEntries));
    const auto *values = global(static_cast<const T *>(layout.values) + begin);
    const auto *columns = global(layout.columns + begin);
    T sum = 0;
#pragma unroll 4
    for (int k = laneNumber(); k < length; k += kLanes)
      sum = fma<T>(values[k], x[columns[k]], sum);
    const double total = kWarp.sum<double>(sum);
    if (laneNumber() == 0)
      sums[chunk] = total;
  });
  syncGrid(workspace);
}

/// A lane without an entry reads x[0], so that no branch delays the next loads, and ignores it: it may not be finite.
template <class T> SDLC_INLINE T multiplyRow(const Layout &layout, const Slice &slice, const T *x, int64_t row) {
  T sum = 0;
  const char *indices = layout.store + slice.start;
  const auto *values = global(valuesOf<T>(layout, slice));
  if (slice.form >= Form::Diagonals) {
    const auto *diagonals = global(reinterpret_cast<const Diagonal *>(indices));
    const int stride = slice.form == Form::Diagonals ? kLanes : 1;
    values += laneNumber() & (stride - 1);
#pragma unroll 4
    for (int k = 0; k < slice.width; ++k) {
      const bool present = diagonals[k].lanes >> laneNumber() & 1;
      const T value = values[k * stride], factor = x[present ? row + diagonals[k].offset : 0];
      sum = present ? fma(value, factor, sum) : sum;
    }
  } else if (slice.form != Form::Rows) {
    const auto *columns = global(reinterpret_cast<const int32_t *>(indices));
    const auto *deltas = global(reinterpret_cast<const int16_t *>(indices));
#pragma unroll 4
    for (int place = laneNumber(); place < slice.width * kLanes; place += kLanes) {
      const int stored = slice.form == Form::Columns ? columns[place] : deltas[place];
      const bool present = stored != (slice.form == Form::Columns ? -1 : INT16_MIN);
      const T value = values[place], factor = x[present ? stored + (slice.form == Form::Columns ? 0 : row) : 0];
      sum = present ? fma(value, factor, sum) : sum;
    }
  } else {
    const Entries own = shortEntries(layout, row);
#pragma unroll 2
    for (int64_t entry = own.begin; entry < own.end; ++entry)
      sum = fma<T>(global(static_cast<const T *>(layout.values))[entry], x[global(layout.columns)[entry]], sum);
  }
  return sum;
}

template <class T>
SDLC_INLINE void multiply(const Layout &layout, const T *x, const double *chunkSums, T *y, int64_t first, int64_t end,
                          int64_t stride) {
#pragma nounroll
  for (int64_t row = first; row < end; row += stride) {
    const Slice slice = layout.slices[static_cast<uint64_t>(row) / kLanes];
    double sum = multiplyRow(layout, slice, x, row);
    if (slice.hasLongRows)
#pragma nounroll
      for (int64_t chunk = layout.firstChunks[row]; chunk < layout.firstChunks[row + 1]; ++chunk)
        sum += chunkSums[chunk];
    y[row] = static_cast<T>(sum);
  }
}

} // namespace

// The whole grid calls the first. In the second, a thread assigns y[first], y[first + stride], ... below `end`, which
// are all rows of its lane.
#define SDLC_PRODUCT(suffix, T)                                                                                        \
  SDLC_DEVICE_FUNCTION void sdlc_device_sum_chunks_##suffix(Workspace *workspace, const Layout *layout, const T *x,    \
                                                            double *sums) {                                            \
    sumChunks(workspace, *layout, x, sums);                                                                            \
  }                                                                                                                    \
  SDLC_DEVICE_FUNCTION void sdlc_device_product_##suffix(const Layout *layout, const T *x, const double *chunkSums,    \
                                                         Same<T> *y, int64_t first, int64_t end, int64_t stride) {     \
    multiply(*layout, x, chunkSums, y, first, end, stride);                                                            \
  }
SDLC_PRODUCT(f32, float)
SDLC_PRODUCT(f64, double)

} // namespace sdlc::rt::gpu
