#pragma once

#include "runtime/distributed/sparse/outbox.h"
#include "runtime/sparse/csr.h"

namespace sdlc::rt::sparse {

/// Tells the entries in a range of columns from the others, the remote ones, without copying either. Columns ascend, so
/// the first kind is one run in each row.
template <class T> class ColumnCut {
public:
  ColumnCut(const Matrix<T> &matrix, Interval own, Team &team);

  int64_t remoteLength(int64_t row) const { return whole.length(row) - local.length(row); }
  int64_t remoteEntries() const { return whole.entries() - local.entries(); }

  /// Calls `visit(column, value)` for a row's remote entries.
  template <class Visit> void forRemote(int64_t row, const Visit &visit) const {
    for (int64_t entry = whole.offsets[row], stop = local.offsets[row]; entry < stop; ++entry)
      visit(whole.indices[entry], whole.values[entry]);
    for (int64_t entry = local.ends[row], stop = whole.ends[row]; entry < stop; ++entry)
      visit(whole.indices[entry], whole.values[entry]);
  }

  Matrix<T> whole;
  Matrix<T> local;
  Memory bounds; ///< Of the rows of `local`.
};

/// Sends each remote entry to the owner of its column. Returns what arrives, as this rank's rows of the transpose.
template <class T> HeldMatrix<T> transposeRemote(const ColumnCut<T> &cut, const Split &rows, const Split &columns);

} // namespace sdlc::rt::sparse
