#include "runtime/routines/gemm.h"

#include "runtime/core/buffer.h"
#include "runtime/core/view.h"
#include "runtime/routines/blas.h"

#include <algorithm>
#include <limits>

namespace sdlc::rt {
namespace {

constexpr int64_t kBlasLimit = std::numeric_limits<BlasInt>::max();
/// The side of the tiles in which a matrix that BLAS cannot address is copied.
constexpr int64_t kTile = 512;
/// A `float` sum of more terms than kLongSum is added up in `double`, kShortSum terms at a time.
constexpr int64_t kLongSum = 32768, kShortSum = 4096;
/// Below this depth, mirroring a triangle costs more than computing half the products saves.
constexpr int64_t kSymmetricDepth = 32;

template <class T> struct Strided {
  T *data;
  int64_t rows, columns, rowStride, columnStride;

  T &operator()(int64_t i, int64_t j) const { return data[i * rowStride + j * columnStride]; }
  Strided transposed() const { return {data, columns, rows, columnStride, rowStride}; }
  /// Up to `height` x `width` elements from (i, j).
  Strided block(int64_t i, int64_t j, int64_t height, int64_t width) const {
    return {&(*this)(i, j), std::min(height, rows - i), std::min(width, columns - j), rowStride, columnStride};
  }
  bool operator==(const Strided &) const = default;

  bool isColumnMajor() const {
    return rows <= kBlasLimit && columns <= kBlasLimit && (rows == 1 || rowStride == 1) &&
           (columns == 1 || (columnStride >= rows && columnStride <= kBlasLimit));
  }
  bool suitsBlas() const { return isColumnMajor() || transposed().isColumnMajor(); }
  char transposeFlag() const { return isColumnMajor() ? 'N' : 'T'; }
  BlasInt leading() const {
    const Strided stored = isColumnMajor() ? *this : transposed();
    return static_cast<BlasInt>(stored.columns == 1 ? stored.rows : stored.columnStride);
  }

  template <class Function> void forEach(Function function) const {
    for (int64_t j = 0; j < columns; ++j)
      for (int64_t i = 0; i < rows; ++i)
        function(i, j);
  }
};

template <class T> Strided<T> columnMajor(T *data, int64_t rows, int64_t columns) {
  return {data, rows, columns, 1, rows};
}

/// Calls `function(i, j)` for each i > j, in tiles, so that the mirror image stays in cache too.
template <class Function> void forLowerTriangle(int64_t n, Function function) {
  constexpr int64_t kSide = 32;
  for (int64_t left = 0; left < n; left += kSide)
    for (int64_t top = left; top < n; top += kSide)
      for (int64_t j = left; j < std::min(n, left + kSide); ++j)
        for (int64_t i = std::max(top, j + 1); i < std::min(n, top + kSide); ++i)
          function(i, j);
}

template <class T> bool isSymmetric(Strided<T> c) {
  bool symmetric = true;
  forLowerTriangle(c.rows, [&](int64_t i, int64_t j) { symmetric &= c(i, j) == c(j, i); });
  return symmetric;
}

/// y = A x, or y += A x, where x and y are single columns.
template <class T> void multiplyVector(Strided<T> a, Strided<T> x, Strided<T> y, bool accumulate) {
  if (!accumulate)
    y.forEach([&](int64_t i, int64_t j) { y(i, j) = 0; });
  const Strided<T> stored = a.isColumnMajor() ? a : a.transposed();
  const auto step = [](Strided<T> v) { return static_cast<BlasInt>(v.rows == 1 ? 1 : v.rowStride); };
  blas<T, "gemv">(a.transposeFlag(), static_cast<BlasInt>(stored.rows), static_cast<BlasInt>(stored.columns), T{1},
                  a.data, a.leading(), x.data, step(x), T{1}, y.data, step(y));
}

/// All three matrices suit BLAS.
template <class T> void multiplyInBlas(Strided<T> a, Strided<T> b, Strided<T> c, bool accumulate) {
  if (c.columns == 1)
    return multiplyVector(a, b, c, accumulate);
  if (c.rows == 1 || !c.isColumnMajor())
    return multiplyInBlas(b.transposed(), a.transposed(), c.transposed(), accumulate);
  const auto m = static_cast<BlasInt>(c.rows), n = static_cast<BlasInt>(c.columns), k = static_cast<BlasInt>(a.columns);
  const T beta = accumulate ? 1 : 0;
  if (k >= kSymmetricDepth && b == a.transposed() && (!accumulate || isSymmetric(c))) {
    blas<T, "syrk">('L', a.transposeFlag(), n, k, T{1}, a.data, a.leading(), beta, c.data, c.leading());
    return forLowerTriangle(n, [&](int64_t i, int64_t j) { c(j, i) = c(i, j); });
  }
  blas<T, "gemm">(a.transposeFlag(), b.transposeFlag(), m, n, k, T{1}, a.data, a.leading(), b.data, b.leading(), beta,
                  c.data, c.leading());
}

/// For extents or strides beyond 32 bits, and strides that are negative or make rows overlap.
template <class T> void multiplyInTiles(Strided<T> a, Strided<T> b, Strided<T> c, bool accumulate) {
  const Memory scratch(3 * kTile * kTile * sizeof(T));
  const auto packed = [&](Strided<T> tile, int slot) {
    if (tile.suitsBlas())
      return tile;
    const Strided<T> copy = columnMajor(scratch.data<T>() + slot * kTile * kTile, tile.rows, tile.columns);
    tile.forEach([&](int64_t i, int64_t j) { copy(i, j) = tile(i, j); });
    return copy;
  };
  for (int64_t top = 0; top < c.rows; top += kTile)
    for (int64_t left = 0; left < c.columns; left += kTile) {
      const Strided<T> target = c.block(top, left, kTile, kTile), sum = packed(target, 0);
      for (int64_t p = 0; p < a.columns; p += kTile)
        multiplyInBlas(packed(a.block(top, p, kTile, kTile), 1), packed(b.block(p, left, kTile, kTile), 2), sum,
                       accumulate || p > 0);
      target.forEach([&](int64_t i, int64_t j) { target(i, j) = sum(i, j); });
    }
}

template <class T> void multiply(Strided<T> a, Strided<T> b, Strided<T> c, bool accumulate) {
  if (a.suitsBlas() && b.suitsBlas() && c.suitsBlas())
    multiplyInBlas(a, b, c, accumulate);
  else
    multiplyInTiles(a, b, c, accumulate);
}

void multiplyWithLongSums(Strided<float> a, Strided<float> b, Strided<float> c, bool accumulate) {
  const int64_t count = c.rows * c.columns;
  const Memory totalMemory(count * 8), partMemory(count * 4);
  const Strided<double> total = columnMajor(totalMemory.data<double>(), c.rows, c.columns);
  const Strided<float> part = columnMajor(partMemory.data<float>(), c.rows, c.columns);
  c.forEach([&](int64_t i, int64_t j) { total(i, j) = accumulate ? c(i, j) : 0; });
  for (int64_t p = 0; p < a.columns; p += kShortSum) {
    multiply(a.block(0, p, a.rows, kShortSum), b.block(p, 0, kShortSum, b.columns), part, false);
    c.forEach([&](int64_t i, int64_t j) { total(i, j) += part(i, j); });
  }
  c.forEach([&](int64_t i, int64_t j) { c(i, j) = static_cast<float>(total(i, j)); });
}

template <class T> void gemm(Strided<T> a, Strided<T> b, Strided<T> c, bool accumulate) {
  if (c.rows == 0 || c.columns == 0)
    return;
  if (a.columns == 0) {
    if (!accumulate)
      c.forEach([&](int64_t i, int64_t j) { c(i, j) = 0; });
    return;
  }
  const BlasThreads alone(1);
  if constexpr (std::is_same_v<T, float>)
    if (a.columns > kLongSum)
      return multiplyWithLongSums(a, b, c, accumulate);
  multiply(a, b, c, accumulate);
}

} // namespace
} // namespace sdlc::rt

extern "C" void sdlc_rt_gemm(int64_t element, int64_t m, int64_t n, int64_t k, const void *a, int64_t aRowStride,
                             int64_t aColumnStride, const void *b, int64_t bRowStride, int64_t bColumnStride, void *c,
                             int64_t cRowStride, int64_t cColumnStride, int64_t accumulate) {
  using namespace sdlc::rt;
  const auto run = [&]<class T>(T *result) {
    gemm<T>({static_cast<T *>(const_cast<void *>(a)), m, k, aRowStride, aColumnStride},
            {static_cast<T *>(const_cast<void *>(b)), k, n, bRowStride, bColumnStride},
            {result, m, n, cRowStride, cColumnStride}, accumulate != 0);
  };
  if (static_cast<Element>(element) == Element::Float32)
    run(static_cast<float *>(c));
  else
    run(static_cast<double *>(c));
}
