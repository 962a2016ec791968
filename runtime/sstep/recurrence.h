#pragma once

#include <cmath>
#include <cstdint>

namespace sdlc::rt {

/// The polynomials of a chain in a word W of operators: W v(l) = up(l) v(l + 1) + shift(l) v(l) + down(l) v(l - 1).
/// They are Chebyshev's on centre +- half, or plain powers while no interval is known and `half` is 0.
struct Recurrence {
  double centre, half;

  /// Where the interval reaches zero, W v may be far shorter than v, and would cancel as a sum of shifted vectors. It
  /// then gets a level of its own, at which Chebyshev's polynomials start.
  int64_t start() const { return std::abs(centre) < 1.05 * half ? 1 : 0; }

  double up(int64_t level) const { return half == 0 ? 1 : level <= start() ? half : half / 2; }
  double shift(int64_t level) const { return level < start() ? 0 : centre; }
  double down(int64_t level) const { return level <= start() ? 0 : half / 2; }
};

} // namespace sdlc::rt
