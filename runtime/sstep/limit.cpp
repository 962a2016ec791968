// How much cancellation a block of powers may have. A product that cancels by K has an error of K epsilon, and its
// vectors one of about sqrt(K) epsilon.
#include "runtime/sstep/entry_points.h"

#include <algorithm>
#include <cmath>

namespace sdlc::rt {
namespace {

/// This leaves a product half of the digits of a double.
constexpr double kLoosest = 4.5e7;

/// Where the spectrum reaches zero, rounding decides how soon a loop converges and how small its residual gets. Errors
/// of K epsilon delay it by up to log(epsilon) / log(K epsilon), which is 1.3 here.
constexpr double kStrict = 4e3;
/// The basis is in double, so these errors are far below those of a loop in float.
constexpr double kForFloat = 1e6;
/// The first vectors make up most of a solution, so their errors weigh most. K starts here, and grows by as much in
/// each iteration.
constexpr double kFirst = 300;
/// A spectrum that keeps a part g of its reach clear of zero bounds the rate of convergence whatever the rounding, and
/// leaves the attainable residual near epsilon / g. K may then be (g / kLeastGap)^3.
constexpr double kLeastGap = 1e-4;

/// An iteration of higher degree cancels twice as many digits or more, and would get no block with the limits above.
constexpr double kForHigherDegrees = 1e9;

} // namespace

double sdlc_rt_limit_for_powers(const Context *, int64_t bits, int64_t degree, int64_t counter, double centre,
                                double half) {
  if (degree > 1)
    return kForHigherDegrees;

  const double gap = std::abs(centre) > half ? (std::abs(centre) - half) / (std::abs(centre) + half) : 0;
  const double least = bits < 64 ? kForFloat : std::min(kFirst * static_cast<double>(counter + 1), kStrict);
  const double ratio = gap / kLeastGap;
  return std::clamp(ratio * ratio * ratio, least, kLoosest);
}

} // namespace sdlc::rt
