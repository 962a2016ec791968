// Deep halos for sparse products. Ring 1 is the rows of other ranks whose elements a rank's own rows read, ring 2 what
// those read in turn, and so on. With d rings of x, and the matrix's rows for all but the last, a rank can make d
// products alone. Each leaves one ring fewer.
#pragma once

#include "runtime/distributed/sparse/shared_layout.h"
#include "runtime/sparse/csr.h"

namespace sdlc::rt::sparse {

/// One rank's rows of a square matrix, whose columns are split as they are.
template <class T> struct RingSource {
  Matrix<T> rows;
  const Split &split;
  const SparseLayout *local; ///< Null, or a layout of the entries in the rank's own columns. It may renumber them.
};

/// A layout whose rows are the rank's own, numbered as in `local`, and then those of its rings. Null if `depth` wants
/// none. All ranks call it.
template <class T>
std::unique_ptr<SharedLayout> addRings(const RingSource<T> &source, const RingDepth &depth, int64_t reach);

} // namespace sdlc::rt::sparse
