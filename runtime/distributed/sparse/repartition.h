#pragma once

#include "runtime/distributed/sparse/column_cut.h"
#include "runtime/distributed/sparse/moves.h"

namespace sdlc::rt::sparse {

constexpr int64_t kProductsToRepartition = 32;

/// Moves the rows of a square matrix between ranks, if a model says that so many products repay it. It then adds to
/// `moves`, and `cut` becomes that of the matrix which it returns. All ranks call it.
template <class T>
HeldMatrix<T> repartition(ColumnCut<T> &cut, const Split &split, int64_t products, Context &context, Moves &moves);

} // namespace sdlc::rt::sparse
