// TSQR: the QR factorization of a tall matrix that is split by rows. Blocks of rows give way to their triangular
// factors, first within each rank and then up a binary tree over the ranks, until rank 0 has one square matrix S with
// A = Q S. What is asked of A is then asked of S.
#pragma once

#include "runtime/distributed/routines/part.h"

#include <functional>

namespace sdlc::rt {

/// Whether an m x n matrix suits it: S is small, or no larger than a rank's block.
inline bool isTall(const Group &group, int64_t m, int64_t n) {
  return n > 0 && m >= 2 * n && (n <= byGrain(512, 2) || m / group.size >= n);
}

/// Sets this rank's rows of `q`, which may be `a`, to Q W. On rank 0, `finish` overwrites S with W.
template <class T>
void factorTall(const Call &call, T *a, T *q, int64_t rows, int64_t n, const std::function<void(T *)> &finish);

/// Returns S for [A B] on rank 0, without the work of keeping Q. A has n of the columns.
template <class T> Scratch<T> compressTall(const Call &call, T *a, T *b, int64_t rows, int64_t n, int64_t columns);

} // namespace sdlc::rt
