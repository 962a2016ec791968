#pragma once

#include "runtime/routines/matrices.h"

namespace sdlc::rt {

/// Writes min(m, columns) rows with the Gram matrix of [A B], where A is m x n. All three are row-major, and `r` may
/// be `a`.
template <class T> void compressRows(T *a, T *b, int64_t m, int64_t n, int64_t columns, T *r, Team *team);

/// LAPACK takes a tolerance of 0 or less, or of 1 or more, for epsilon.
template <class Real> Real usableTolerance(Real tolerance) {
  return std::clamp(tolerance, std::numeric_limits<Real>::min(), std::nextafter(Real{1}, Real{0}));
}

} // namespace sdlc::rt
