#pragma once

#include <stdint.h> // NOLINT(modernize-deprecated-headers): device code has no C++ library.

namespace sdlc::rt {

/// The polynomials of a chain in a word W of operators: W v(l) = up v(l + 1) + shift(l) v(l) + down(l) v(l - 1).
/// They are plain powers while no interval is known and `half` is 0. Otherwise they are Chebyshev's of the second kind
/// on centre +- half, which a three-term recurrence with steady coefficients makes of each of its two vectors.
struct Recurrence {
  Recurrence(double centre, double half, int64_t damped = 0, int64_t chain = 0)
      : centre(centre), half(half), start(damped >> chain & 1) {}

  double up() const { return half == 0 ? 1 : half / 2; }
  double shift(int64_t level) const { return level < start ? 0 : centre; }
  double down(int64_t level) const { return level <= start ? 0 : half / 2; }

  double centre, half;
  /// The level at which Chebyshev's polynomials start. It is 1 for the chains whose bit is set in `damped`. There
  /// W v is far shorter than v, and would cancel as a sum of shifted vectors, so it gets a level of its own.
  int64_t start;
};

} // namespace sdlc::rt
