#pragma once

#include "runtime/sparse/windows.h"

namespace sdlc::rt::sparse {

constexpr int kSliceRows = 8;
constexpr int kSliceWindow = SparseLayout::kRowGrain;

/// A slice is a number of steps, all of one kind.
enum class SliceKind : uint8_t {
  Diagonal, ///< The rows are consecutive. A step has one 32-bit index, the first row's column, and eight values.
  Single,   ///< A step has an index for each row, and for each row the values of one, two, three or four adjacent
  Pair,     ///< columns from there.
  Triple,
  Quad,
  Long, ///< One row. A step has eight of its entries.
};

/// It precedes the slice's indices, which are 16-bit distances from `base` unless the slice is `wide`.
struct SliceHeader {
  SliceKind kind;
  bool wide;
  int32_t steps;
  int32_t base;
  uint8_t rows[kSliceRows]; ///< Within the window. Spare lanes repeat the first, whose result is written last.
};

/// The values are of type Stored, which may be narrower than the vectors' T.
template <class T, class Stored> class SliceLayout final : public WindowedLayout {
public:
  explicit SliceLayout(int64_t rows) : WindowedLayout(rows, kSliceWindow) {}
  void multiply(const void *x, void *y, int64_t begin, int64_t end, Carry &) const override;
};

} // namespace sdlc::rt::sparse
