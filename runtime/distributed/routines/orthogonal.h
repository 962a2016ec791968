// Steps on block-cyclic matrices that QR, the Hermitian eigenproblem and the SVD share. All are collectives.
#pragma once

#include "runtime/distributed/routines/cyclic.h"

namespace sdlc::rt {

/// Reductions to a narrow band multiply by one vector at a time within a block, so small blocks suit them.
constexpr int64_t kReductionBlock = 32;

/// Overwrites the first `qColumns` columns with Q, of the QR factorization of the first n, and stores R if that is
/// given. R's diagonal is real and not negative.
template <class T> void orthonormalize(const Cyclic<T> &a, int64_t n, int64_t qColumns, const Part<T> *r = nullptr);

/// Sets the columns of `vectors` for the symmetric tridiagonal matrix with these two diagonals, and overwrites the
/// first with its ascending eigenvalues. False if they did not converge.
template <class Real>
bool diagonalizeTridiagonal(std::vector<Real> &diagonal, std::vector<Real> beside, const Cyclic<Real> &vectors);

template <class T> std::vector<RealOf<T>> realParts(const std::vector<T> &values) {
  std::vector<RealOf<T>> parts(values.size());
  std::ranges::transform(values, parts.begin(), [](T value) { return std::real(value); });
  return parts;
}

/// Copies a real matrix to the top left corner of another on the same grid.
template <class T> void copyCorner(const Cyclic<RealOf<T>> &from, const Cyclic<T> &to) {
  for (int64_t j = 0; j < from.local.columns; ++j)
    std::copy_n(&from.local(0, j), from.local.rows, &to.local(0, j));
}

/// Gives every rank rank 0's values, multiplied by `scale`, or NaN for a failure.
template <class Real>
void shareValues(Group &group, std::vector<Real> &values, Real scale, bool succeeded, Real *result) {
  for (size_t k = 0; k < values.size(); ++k)
    result[k] = succeeded ? values[k] * scale : NAN;
  group.broadcast(result, std::ssize(values) * sizeof(Real), 0);
}

} // namespace sdlc::rt
