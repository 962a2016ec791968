// The routines on chains of Chebyshev polynomials. ritz.h has their arithmetic.
#include "runtime/routines/routine.h"
#include "runtime/sstep/entry_points.h"
#include "runtime/sstep/ritz.h"

namespace sdlc::rt {
namespace {

double realOf(const View &scalar) { return *scalar.as<double>(); }

/// From (levels, centre, half, damped).
ritz::Basis basisOf(const View &chains, const View *rest) {
  return {integerOf(chains), integerOf(rest[0]), realOf(rest[1]), realOf(rest[2]), integerOf(rest[3])};
}

} // namespace

double sdlc_rt_recurrence_up(const Context *, double half) { return Recurrence(0, half).up(); }

double sdlc_rt_recurrence_shift(const Context *, double centre, double half, int64_t damped, int64_t chain,
                                int64_t level) {
  return Recurrence(centre, half, damped, chain).shift(level);
}

double sdlc_rt_recurrence_down(const Context *, double centre, double half, int64_t damped, int64_t chain,
                               int64_t level) {
  return Recurrence(centre, half, damped, chain).down(level);
}

/// (coordinates, chains, closing, levels, centre, half, damped) -> the coordinates of the operator's image. For the
/// chains whose bit is set in `closing`, the operator completes W; it takes the others to the same row of the next
/// phase.
SDLC_DEFINE_ROUTINE(shift_chains) {
  const ritz::Basis basis = basisOf(inputs[1], inputs + 3);
  const int64_t closing = integerOf(inputs[2]);
  for (int64_t row = 0, rows = outputs[0].size(); row < rows; ++row)
    outputs[0].as<double>()[row] = ritz::shiftedCoordinate(inputs[0].as<double>(), row, closing, basis);
}

/// (gram, tested, transposed, chain, chains, levels, centre, half, damped, known centre, known half) -> [centre, half,
/// damped, usable]: the known interval, widened to hold one chain's Ritz values; 1 if W damps that chain's source; and
/// 0 if the chain has underflowed. `tested` holds the products that define the projection, with the chain along its
/// columns unless it is `transposed`.
SDLC_DEFINE_ROUTINE(widen_interval) {
  ritz::widenInterval({inputs[0].as<double>(), inputs[0].shape[1], false},
                      {inputs[1].as<double>(), inputs[1].shape[1], integerOf(inputs[2]) != 0}, integerOf(inputs[3]),
                      basisOf(inputs[4], inputs + 5), {realOf(inputs[9]), realOf(inputs[10])}, outputs[0].as<double>());
}

} // namespace sdlc::rt
