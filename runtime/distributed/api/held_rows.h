#pragma once

#include "runtime/api/sparse.h"
#include "runtime/distributed/ranks.h"

namespace sdlc::rt::api {

/// One rank's rows of a sparse matrix. The ranks' rows cover it, and any two runs are the same or disjoint.
struct HeldRows {
  Interval rows;
  int64_t firstEntry; ///< How many entries precede these rows.
  const Slot *slots;  ///< As a schedule has them.

  // Collectives, with the same arguments and results on all ranks.
  /// The bounds of runs of rows with about equal work, where a row counts as one more entry.
  std::vector<int64_t> balance(Group &world, int parts, int64_t wholeRows, int64_t wholeEntries) const;
  std::vector<int64_t> entriesBefore(Group &world, std::span<const int64_t> bounds) const;

  /// A collective that gives each rank any rows, in arrays from `allocate`. Returns how many entries those have.
  int64_t fetch(Group &world, DLDataType dtype, Interval wanted,
                const std::function<void *(sdlc_sparse::Part, int64_t bytes)> &allocate) const;

private:
  template <class T> const T *array(sdlc_sparse::Part part) const {
    return static_cast<const T *>(slots[2 + 2 * part].buffer->data);
  }
  int64_t entriesBefore(int64_t row) const {
    return firstEntry + array<int64_t>(sdlc_sparse::Offsets)[row - rows.begin];
  }
};

/// A collective, for a matrix whose rows are in the blocks of a class: how many entries precede this rank's `own`, and
/// how many there are in all.
std::pair<int64_t, int64_t> entriesAround(Ranks &ranks, int rowClass, int64_t own);

} // namespace sdlc::rt::api
