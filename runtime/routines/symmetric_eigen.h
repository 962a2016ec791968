#pragma once

#include <cstdint>

namespace sdlc::rt {

/// Up to this order, plain loops that stay in the cache are as fast as LAPACK, which then need not be loaded.
constexpr int64_t kPlainEigenOrder = 128;

/// Finds the ascending eigenvalues of a finite symmetric matrix of `float` or `double`, of which both triangles are
/// given. With `wantsVectors`, its rows become the eigenvectors. False if the iteration does not converge.
template <class T> bool diagonalizeSymmetric(T *a, int64_t n, T *values, bool wantsVectors);

} // namespace sdlc::rt
