#include "runtime/routines/strided.h"

#include "runtime/routines/simd.h"

#include <complex>

namespace sdlc::rt {
namespace {

template <int Lanes, class T> SDLC_INLINE void copyRows(const Strided<T> from, const Strided<T> to) {
  for (int64_t i = 0; i < to.rows; ++i)
    for (int64_t j = 0; j < to.columns; j += Lanes) {
      const int64_t count = std::min<int64_t>(Lanes, to.columns - j);
      storeFirst(to.data + i * to.rowStride + j, loadFirst<Lanes>(from.data + i * from.rowStride + j, count), count);
    }
}

/// At most `Lanes` x `Lanes` elements, from contiguous columns to contiguous rows.
template <int Lanes, class T>
SDLC_INLINE void turnTile(const T *from, int64_t fromStride, T *to, int64_t toStride, int64_t height, int64_t width) {
  Simd<T, Lanes> tile[Lanes];
#pragma unroll
  for (int j = 0; j < Lanes; ++j)
    tile[j] = loadFirst<Lanes>(from + std::min<int64_t>(j, width - 1) * fromStride, height);
  transposeLanes(tile);
#pragma unroll
  for (int i = 0; i < Lanes; ++i)
    if (i < height)
      storeFirst(to + i * toStride, tile[i], width);
}

template <int Lanes, class T> SDLC_INLINE void turnColumnsToRows(const Strided<T> from, const Strided<T> to) {
  constexpr int64_t kBand = 256; // The rows that are written stay in cache until their lines are full.
  for (int64_t top = 0; top < to.rows; top += kBand)
    for (int64_t j = 0; j < to.columns; j += Lanes)
      for (int64_t i = top; i < std::min(to.rows, top + kBand); i += Lanes) {
        const T *source = from.data + j * from.columnStride + i;
        T *target = to.data + i * to.rowStride + j;
        if (i + Lanes <= to.rows && j + Lanes <= to.columns)
          turnTile<Lanes>(source, from.columnStride, target, to.rowStride, Lanes, Lanes);
        else
          turnTile<Lanes>(source, from.columnStride, target, to.rowStride, std::min<int64_t>(Lanes, to.rows - i),
                          std::min<int64_t>(Lanes, to.columns - j));
      }
}

} // namespace

template <class T> void copy(const Strided<T> &from, const Strided<T> &to) {
  if (to.columnStride != 1 && to.rowStride == 1)
    return copy(from.transposed(), to.transposed());
  if (to.columnStride == 1 && from.rowStride == -1)
    return copy(from.upsideDown(), to.upsideDown());
  if constexpr (std::is_arithmetic_v<T>)
    if (to.rows * to.columns > 16 && to.columnStride == 1 && (from.columnStride == 1 || from.rowStride == 1))
      return withBestIsa([&]<class Isa>(Isa) {
        if (from.columnStride == 1)
          Isa::run([&] { copyRows<kLanes<Isa, T>>(from, to); });
        else
          Isa::run([&] { turnColumnsToRows<std::min(8, kLanes<Isa, T>)>(from, to); });
      });
  constexpr int64_t kBand = 16;
  for (int64_t left = 0; left < to.columns; left += kBand)
    for (int64_t i = 0; i < to.rows; ++i)
      for (int64_t j = left; j < std::min(to.columns, left + kBand); ++j)
        to(i, j) = from(i, j);
}

template <class T> void mirrorUpperTriangle(const Strided<T> &a) {
  if (a.rows <= 8) {
    for (int64_t i = 1; i < a.rows; ++i)
      for (int64_t j = 0; j < i; ++j)
        a(i, j) = a(j, i);
    return;
  }
  const int64_t half = (a.rows + 15) / 16 * 8;
  mirrorUpperTriangle(a.block(0, 0, half, half));
  copy(a.block(0, half, half).transposed(), a.block(half, 0, a.rows, half));
  mirrorUpperTriangle(a.block(half, half));
}

template void copy(const Strided<float> &, const Strided<float> &);
template void copy(const Strided<double> &, const Strided<double> &);
template void copy(const Strided<std::complex<float>> &, const Strided<std::complex<float>> &);
template void copy(const Strided<std::complex<double>> &, const Strided<std::complex<double>> &);
template void mirrorUpperTriangle(const Strided<float> &);
template void mirrorUpperTriangle(const Strided<double> &);

} // namespace sdlc::rt
