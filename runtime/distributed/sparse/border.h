#pragma once

#include "runtime/distributed/sparse/column_cut.h"
#include "runtime/distributed/sparse/halo.h"

namespace sdlc::rt::sparse {

/// The longest aligned run of rows below `end` that has none of these ascending rows.
Interval longestGap(std::span<const int64_t> rows, int64_t end);

/// A rank's entries in other ranks' columns, as a matrix whose columns are the ghosts.
template <class T> class Border {
public:
  /// All ranks call it. `columns` is the split of x, and `order` is null or renumbers the blocks of both x and y.
  Border(const ColumnCut<T> &cut, const Split &columns, const int32_t *order, int64_t products, Team &team);

  /// Adds this matrix times the ghosts to a range of y. `spare` has room for `spareLength()` elements.
  void add(const T *ghosts, T *y, int64_t begin, int64_t end, T *spare) const;
  int64_t spareLength() const { return packed ? held.matrix.rows : 0; }

  Halo halo;
  Interval interior; ///< The longest aligned run of rows without entries.
  int64_t bytes = 0;
  double nanoseconds = 0;

private:
  std::vector<int64_t> rows; ///< Those that `held` has: as a rule, just those with entries.
  HeldMatrix<T> held;
  std::unique_ptr<SparseLayout> packed; ///< If most rows have entries. It has them all.
};

} // namespace sdlc::rt::sparse
