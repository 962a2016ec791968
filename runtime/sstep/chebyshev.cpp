// Routines on chains of Chebyshev polynomials in a word W of operators. Row `level * chains + c` of a basis is that
// level of chain c.
#include "runtime/routines/routine.h"
#include "runtime/sstep/entry_points.h"
#include "runtime/sstep/recurrence.h"

#include <array>
#include <cmath>

namespace sdlc::rt {
namespace {

double realOf(const View &scalar) { return *scalar.as<double>(); }

/// A few Ritz values come close enough to both ends of a spectrum.
constexpr int kMaxRitzValues = 8;
/// A vector that has less of its square outside the span of the earlier ones is mostly rounding error.
constexpr double kLeastPivot = 1e-8;
/// Ritz values lie inside the spectrum, and a single one says nothing of its width.
constexpr double kMargin = 1.04, kLeastWidth = 0.01;

/// A smaller square of a norm may have lost digits to underflow.
constexpr double kLeastSquare = 1e-270;

struct Tridiagonal {
  int order = 0;
  std::array<double, kMaxRitzValues> diagonal{}, squares{}; ///< `squares[i]` is that of element (i, i - 1).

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
      inner = std::max(inner, sign * diagonal[i]);
      coupling = std::max(coupling, squares[i]);
    }
    double outer = inner + 2 * std::sqrt(coupling);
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
  const int most = static_cast<int>(std::min<int64_t>(levels, kMaxRitzValues));
  std::array<std::array<double, kMaxRitzValues + 1>, kMaxRitzValues> u{};
  Tridiagonal t;
  for (int i = 0; i < most; t.order = ++i) {
    for (int j = 0; j <= most; ++j)
      u[i][j] = gram(i, j);
    for (int k = 0; k < i; ++k) {
      const double factor = u[i][k] / u[k][k];
      for (int j = k; j <= most; ++j)
        u[i][j] -= factor * u[k][j];
    }
    t.diagonal[i] = basis.shift(i) + basis.up(i) * u[i][i + 1] / u[i][i];
    if (i > 0) {
      t.diagonal[i] -= basis.up(i - 1) * u[i - 1][i] / u[i - 1][i - 1];
      t.squares[i] = basis.up(i - 1) * basis.up(i - 1) * (u[i][i] / u[i - 1][i - 1]);
    }
    if (!(u[i][i] / gram(i, i) > kLeastPivot && t.squares[i] >= 0 && std::isfinite(t.diagonal[i] + t.squares[i])))
      break;
  }
  return t;
}

Recurrence cover(Recurrence known, const Tridiagonal &t) {
  if (t.order == 0)
    return known;
  const double low = t.end(-1), high = t.end(1), centre = (low + high) / 2;
  const double half = std::max(kMargin * (high - low) / 2, kLeastWidth * std::abs(centre));
  if (known.half == 0)
    return {half > 0 ? centre : 0, half};
  const double from = std::min(known.centre - known.half, centre - half),
               to = std::max(known.centre + known.half, centre + half);
  return {(from + to) / 2, (to - from) / 2};
}

} // namespace

double sdlc_rt_recurrence_up(const Context *, double centre, double half, int64_t level) {
  return Recurrence{centre, half}.up(level);
}

double sdlc_rt_recurrence_shift(const Context *, double centre, double half, int64_t level) {
  return Recurrence{centre, half}.shift(level);
}

double sdlc_rt_recurrence_down(const Context *, double centre, double half, int64_t level) {
  return Recurrence{centre, half}.down(level);
}

/// (coordinates, chains, closing, levels, centre, half) -> the coordinates of the operator's image. For the chains
/// whose bit is set in `closing`, the operator completes W; it takes the others to the same row of the next phase.
SDLC_DEFINE_ROUTINE(shift_chains) {
  const double *from = inputs[0].as<double>();
  double *to = outputs[0].as<double>();
  const int64_t chains = integerOf(inputs[1]), closing = integerOf(inputs[2]), levels = integerOf(inputs[3]);
  const Recurrence basis{realOf(inputs[4]), realOf(inputs[5])};
  std::fill_n(to, outputs[0].size(), 0.0);
  for (int64_t chain = 0; chain < chains; ++chain) {
    for (int64_t level = 0, row = chain; level < levels; ++level, row += chains) {
      if ((closing >> chain & 1) == 0) {
        to[row] = from[row];
        continue;
      }
      to[row] += basis.shift(level) * from[row];
      to[row + chains] = basis.up(level) * from[row];
      if (level > 0)
        to[row - chains] += basis.down(level) * from[row];
    }
  }
}

/// (gram, tested, transposed, chain, chains, levels, centre, half, known centre, known half) -> [centre, half,
/// usable]: the known interval, widened to hold one chain's Ritz values, and 0 if that chain has underflowed.
/// `tested` holds the products that define the projection, with the chain along its columns unless it is
/// `transposed`.
SDLC_DEFINE_ROUTINE(widen_interval) {
  const bool transposed = integerOf(inputs[2]) != 0;
  const int64_t chain = integerOf(inputs[3]), chains = integerOf(inputs[4]), levels = integerOf(inputs[5]);
  const auto element = [&](const View &matrix, int64_t i, int64_t j) {
    return matrix.as<double>()[(i * chains + chain) * matrix.shape[1] + j * chains + chain];
  };
  int64_t sound = 0;
  while (sound <= levels && element(inputs[0], sound, sound) >= kLeastSquare)
    ++sound;
  const auto tested = [&](int64_t i, int64_t j) {
    return transposed ? element(inputs[1], j, i) : element(inputs[1], i, j);
  };
  const Recurrence wider = cover({realOf(inputs[8]), realOf(inputs[9])},
                                 project(tested, std::min(sound, levels), {realOf(inputs[6]), realOf(inputs[7])}));
  double *result = outputs[0].as<double>();
  result[0] = wider.centre;
  result[1] = wider.half;
  result[2] = sound > levels || element(inputs[0], 0, 0) == 0 ? 1 : 0;
}

} // namespace sdlc::rt
