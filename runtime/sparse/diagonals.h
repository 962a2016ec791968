#pragma once

#include "runtime/sparse/storage.h"

namespace sdlc::rt::sparse {

/// What a diagonal stores for each row.
enum class Encoding {
  Uniform, ///< A byte: -1 where the diagonal's one value is present, else 0.
  Narrow,  ///< A float, in a double matrix.
  Full
};

template <class T> struct Diagonal {
  int64_t elementBytes() const {
    return encoding == Encoding::Uniform ? 1 : encoding == Encoding::Narrow ? sizeof(float) : sizeof(T);
  }
  /// The element of `row`. Elements up to `kRowAlignment` beyond either end exist, and are padding.
  SDLC_INLINE char *at(int64_t row, int64_t bytesEach) const { return elements + (row - lag) * bytesEach; }

  int64_t offset; ///< Column minus row.
  Encoding encoding;
  T uniformValue;
  /// Positive for a lower diagonal that shares the elements of its mirror image, which were read this many rows ago.
  int64_t lag = 0;
  char *elements = nullptr;
};

/// An entry on none of the stored diagonals.
template <class T> struct Stray {
  int64_t row;
  int32_t column;
  T value;
};

template <class T> class DiagonalLayout final : public Layout {
public:
  void multiply(const void *x, void *y, int64_t begin, int64_t end, Carry &) const override;
  void split(int parts, int64_t *bounds) const override;

  int64_t rows;
  int64_t columns;
  std::vector<Diagonal<T>> diagonals; ///< Ordered by encoding.
  std::vector<Stray<T>> strays;       ///< Ordered by row.
  Memory memory;
};

} // namespace sdlc::rt::sparse
