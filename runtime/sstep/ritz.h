// The arithmetic of the routines on chains of Chebyshev polynomials in a word W of operators. Row `level * chains + c`
// of a basis is that level of chain c. It needs no C++ library, so that device code can include it.
#pragma once

#include "runtime/sstep/recurrence.h"

namespace sdlc::rt::ritz {

/// A few Ritz values come close enough to both ends of a spectrum.
constexpr int kMaxRitzValues = 8;
/// A vector that has less of its square outside the span of the earlier ones is mostly rounding error.
constexpr double kLeastPivot = 1e-8;
/// Ritz values lie inside the spectrum, and a single one says nothing of its width.
constexpr double kMargin = 1.02, kLeastWidth = 0.01;

/// W damps v if |W v| is less than this part of |W| |v|.
constexpr double kDamping = 0.35;

/// A smaller square of a norm may have lost digits to underflow.
constexpr double kLeastSquare = 1e-270;

struct Tridiagonal {
  int order = 0;
  double diagonal[kMaxRitzValues]{}, squares[kMaxRitzValues]{}; ///< `squares[i]` is that of element (i, i - 1).

  /// Whether x lies beyond all eigenvalues, on the side of `sign`: that is, sign (x - T) is positive definite.
  bool isBeyond(double x, double sign) const {
    double pivot = 1;
    for (int i = 0; i < order && pivot > 0; ++i)
      pivot = sign * (x - diagonal[i]) - squares[i] / pivot;
    return pivot > 0;
  }

  double end(double sign) const {
    double inner = sign * diagonal[0], coupling = 0;
    for (int i = 1; i < order; ++i) {
      inner = __builtin_fmax(inner, sign * diagonal[i]);
      coupling = __builtin_fmax(coupling, squares[i]);
    }
    double outer = inner + 2 * __builtin_sqrt(coupling);
    for (int halving = 0; halving < 8; ++halving) {
      const double middle = (inner + outer) / 2;
      (isBeyond(sign * middle, sign) ? outer : inner) = middle;
    }
    return sign * outer;
  }
};

/// W in an orthonormal basis of a chain. With the chain's Gram matrix as L U, that is U B U^-1, where B holds the
/// chain's own recurrence. Where W is not symmetric, this keeps the diagonal and mirrors the subdiagonal.
template <class Gram> Tridiagonal project(Gram gram, int64_t levels, Recurrence basis) {
  const int most = static_cast<int>(levels < kMaxRitzValues ? levels : kMaxRitzValues);
  double u[kMaxRitzValues][kMaxRitzValues + 1]{};
  Tridiagonal t;
  for (int i = 0; i < most; t.order = ++i) {
    for (int j = 0; j <= most; ++j)
      u[i][j] = gram(i, j);
    for (int k = 0; k < i; ++k) {
      const double factor = u[i][k] / u[k][k];
      for (int j = k; j <= most; ++j)
        u[i][j] -= factor * u[k][j];
    }
    t.diagonal[i] = basis.shift(i) + basis.up() * u[i][i + 1] / u[i][i];
    if (i > 0) {
      t.diagonal[i] -= basis.up() * u[i - 1][i] / u[i - 1][i - 1];
      t.squares[i] = basis.up() * basis.up() * (u[i][i] / u[i - 1][i - 1]);
    }
    if (!(u[i][i] / gram(i, i) > kLeastPivot && t.squares[i] >= 0 && __builtin_isfinite(t.diagonal[i] + t.squares[i])))
      break;
  }
  return t;
}

inline Recurrence cover(Recurrence known, const Tridiagonal &t) {
  if (t.order == 0)
    return known;
  const double low = t.end(-1), high = t.end(1), centre = (low + high) / 2;
  const double half = __builtin_fmax(kMargin * (high - low) / 2, kLeastWidth * __builtin_fabs(centre));
  if (known.half == 0)
    return {half > 0 ? centre : 0, half};
  const double from = __builtin_fmin(known.centre - known.half, centre - half),
               to = __builtin_fmax(known.centre + known.half, centre + half);
  return {(from + to) / 2, (to - from) / 2};
}

struct Basis {
  int64_t chains, levels;
  double centre, half;
  int64_t damped;

  Recurrence of(int64_t chain) const { return {centre, half, damped, chain}; }
};

/// One element of the routine `shift_chains`.
inline double shiftedCoordinate(const double *from, int64_t row, int64_t closing, Basis basis) {
  const int64_t chain = row % basis.chains, level = row / basis.chains;
  if ((closing >> chain & 1) == 0)
    return level < basis.levels ? from[row] : 0;
  const Recurrence recurrence = basis.of(chain);
  double sum = level > 0 && level <= basis.levels ? recurrence.up() * from[row - basis.chains] : 0;
  if (level < basis.levels)
    sum += recurrence.shift(level) * from[row];
  if (level + 1 < basis.levels)
    sum += recurrence.down(level + 1) * from[row + basis.chains];
  return sum;
}

struct Products {
  const double *data;
  int64_t columns;
  bool transposed;
};

/// The routine `widen_interval`.
inline void widenInterval(Products gram, Products tested, int64_t chain, Basis all, Recurrence known, double *result) {
  const auto element = [&](Products matrix, int64_t i, int64_t j) {
    const int64_t row = matrix.transposed ? j : i, column = matrix.transposed ? i : j;
    return matrix.data[(row * all.chains + chain) * matrix.columns + column * all.chains + chain];
  };
  int64_t sound = 0;
  while (sound <= all.levels && element(gram, sound, sound) >= kLeastSquare)
    ++sound;
  const Recurrence basis = all.of(chain);
  const Recurrence wider = cover(known, project([&](int64_t i, int64_t j) { return element(tested, i, j); },
                                                sound < all.levels ? sound : all.levels, basis));
  const auto isDamped = [&] {
    const double reach = __builtin_fabs(wider.centre) + wider.half, a = basis.shift(0) / reach, b = basis.up() / reach;
    const double source = element(gram, 0, 0);
    return a * a * source + 2 * a * b * element(gram, 0, 1) + b * b * element(gram, 1, 1) <
           kDamping * kDamping * source;
  };
  result[0] = wider.centre;
  result[1] = wider.half;
  result[2] = sound > 1 && isDamped() ? 1 : 0;
  result[3] = sound > all.levels || element(gram, 0, 0) == 0 ? 1 : 0;
}

} // namespace sdlc::rt::ritz
