#include "runtime/sparse/diagonals.h"

#include <cmath>

namespace sdlc::rt::sparse {
namespace {

constexpr int kChunk = SparseLayout::kRowAlignment;
/// The streams are many, so each is requested only a little ahead.
constexpr int kBytesAhead = kPrefetchBytes / 2;

/// A mirror image that was read so few rows ago is still in the core's own caches.
constexpr int64_t kCachedLag = 4096;

template <int Rows> SDLC_INLINE bool hasNoGaps(const int8_t *mask) {
  uint64_t common = UINT64_MAX;
#pragma GCC unroll 4
  for (int row = 0; row < Rows; row += sizeof common)
    common &= read<uint64_t>(mask + row);
  return common == UINT64_MAX;
}

/// Multiplies by the stored diagonals, a chunk of rows at a time.
template <class T, Pass pass> class DiagonalProduct {
public:
  SDLC_INLINE DiagonalProduct(const DiagonalLayout<T> &layout, const T *x) : x(x), columns(layout.columns) {
    const Diagonal<T> *next = layout.diagonals.data();
    const Diagonal<T> *last = next + layout.diagonals.size();
    innerEnd = layout.rows;
    for (int encoding = 0; encoding < 3; ++encoding) {
      groups[encoding] = next;
      for (; next != last && next->encoding == static_cast<Encoding>(encoding); ++next) {
        innerBegin = std::max(innerBegin, -next->offset);
        innerEnd = std::min(innerEnd, columns - next->offset);
      }
    }
    groups[3] = last;
  }

  /// Returns the sum of the results.
  SDLC_INLINE T run(T *y, int64_t begin, int64_t end) const {
    Lanes total{};
    for (int64_t row = begin; row < end;) {
      if (row >= innerBegin && row + kWideChunk <= std::min(innerEnd, end)) {
        if constexpr (pass == Pass::Streamed)
          prefetchLines<kWideChunk>(y + row, kBytesAhead);
        total += chunk<kWideChunk, false>(row, y + row);
        row += kWideChunk;
      } else if (row >= innerBegin && row + kChunk <= innerEnd) {
        total += chunk<kChunk, false>(row, y + row);
        row += kChunk;
      } else {
        T results[kChunk];
        total += chunk<kChunk, true>(row, results);
        std::copy_n(results, std::min<int64_t>(kChunk, end - row), y + row);
        row += kChunk;
      }
    }
    return sumLanes(total);
  }

private:
  static constexpr int kLanes = 32 / sizeof(T);
  /// Finding a diagonal's operands costs as much as multiplying a few vectors of them.
  static constexpr int kWideChunk = 2 * kChunk;
  using Lanes = Simd<T, kLanes>;

  template <int Rows, bool AtEdge> SDLC_INLINE Lanes chunk(int64_t row, T *results) const {
    constexpr int kVectors = Rows / kLanes;
    Lanes sums[kVectors] = {};
    add<Rows, AtEdge, int8_t>(Encoding::Uniform, row, sums);
    if constexpr (sizeof(T) > sizeof(float))
      add<Rows, AtEdge, float>(Encoding::Narrow, row, sums);
    add<Rows, AtEdge, T>(Encoding::Full, row, sums);
    Lanes total = sums[0];
    write(results, sums[0]);
#pragma GCC unroll 8
    for (int vector = 1; vector < kVectors; ++vector) {
      write(results + vector * kLanes, sums[vector]);
      total += sums[vector];
    }
    return total;
  }

  template <int Rows, bool AtEdge, class Stored>
  SDLC_INLINE void add(Encoding encoding, int64_t row, Lanes *sums) const {
    static_assert(!AtEdge || Rows == kChunk);
    const auto group = static_cast<int>(encoding);
    for (const Diagonal<T> *diagonal = groups[group]; diagonal != groups[group + 1]; ++diagonal) {
      const int64_t column = row + diagonal->offset;
      if (AtEdge && (column + kChunk <= 0 || column >= columns))
        continue;
      T clipped[kChunk];
      const bool straddles = AtEdge && (column < 0 || column + kChunk > columns);
      if (straddles)
        for (int64_t lane = 0; lane < kChunk; ++lane)
          clipped[lane] = column + lane >= 0 && column + lane < columns ? x[column + lane] : 0;
      const T *operands = straddles ? clipped : x + column;
      const auto *elements = reinterpret_cast<const Stored *>(diagonal->at(row, sizeof(Stored)));
      if constexpr (pass == Pass::Streamed)
        if (diagonal->lag == 0 || diagonal->lag > kCachedLag)
          prefetchLines<Rows>(elements, kBytesAhead);
      if constexpr (std::is_integral_v<Stored>) {
        if (hasNoGaps<Rows>(elements)) {
#pragma GCC unroll 8
          for (int vector = 0; vector < Rows / kLanes; ++vector)
            sums[vector] += diagonal->uniformValue * load<T, kLanes>(operands + vector * kLanes);
          continue;
        }
      }
#pragma GCC unroll 8
      for (int vector = 0; vector < Rows / kLanes; ++vector) {
        const Lanes operand = load<T, kLanes>(operands + vector * kLanes);
        if constexpr (std::is_integral_v<Stored>) {
          const auto present = load<Bits<T>, kLanes>(elements + vector * kLanes);
          sums[vector] += diagonal->uniformValue * (Lanes)((decltype(present))operand & present);
        } else {
          sums[vector] = addProduct<pass>(sums[vector], load<T, kLanes>(elements + vector * kLanes), operand);
        }
      }
    }
  }

  const T *x;
  int64_t columns;
  const Diagonal<T> *groups[4]; ///< Where each encoding starts.
  int64_t innerBegin = 0;       ///< The rows in which every diagonal lies inside the matrix.
  int64_t innerEnd;
};

template <class T> auto straysFrom(const std::vector<Stray<T>> &strays, int64_t row) {
  return std::ranges::lower_bound(strays, row, {}, &Stray<T>::row);
}

} // namespace

template <class T>
void DiagonalLayout<T>::multiply(const void *xData, void *yData, int64_t begin, int64_t end, Carry &) const {
  const auto *x = static_cast<const T *>(xData);
  auto *y = static_cast<T *>(yData);
  runPasses([&]<Pass pass>()
                SDLC_INLINE_LAMBDA { return std::isnan(DiagonalProduct<T, pass>(*this, x).run(y, begin, end)); });

  for (auto stray = straysFrom(strays, begin); stray != strays.end() && stray->row < end;) {
    const int64_t row = stray->row;
    double sum = y[row];
    for (; stray != strays.end() && stray->row == row; ++stray)
      sum += double{stray->value} * x[stray->column];
    y[row] = static_cast<T>(sum);
  }
}

template <class T> void DiagonalLayout<T>::split(int parts, int64_t *bounds) const {
  constexpr int64_t kStrayWork = 4;
  const int64_t rowWork = std::ssize(diagonals) + Matrix<T>::kRowWork;
  splitRows(rows, kChunk, parts, bounds,
            [&](int64_t row) { return row * rowWork + (straysFrom(strays, row) - strays.begin()) * kStrayWork; });
}

template class DiagonalLayout<float>;
template class DiagonalLayout<double>;

} // namespace sdlc::rt::sparse
