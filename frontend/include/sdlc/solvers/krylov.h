#pragma once

// What the Krylov methods for square systems share. A method's recurrence only estimates its residual, and the estimate
// drifts. So each method solves for a correction, and `restarted` judges the result by b - A x alone.

#include "sdlc/solvers/common.h"

#include <limits>
#include <optional>

namespace sdlc::solvers {

template <class T> constexpr double kRounding = std::numeric_limits<T>::epsilon();

/// The inner product of two real arrays of any rank.
template <ArrayLike X, ArrayLike Y> auto inner_product(const X &x, const Y &y) { return sum(x * y); }
template <ArrayLike X> auto length(const X &x) { return sqrt(sum(x * x)); }

/// As `length`, for elements whose squares may overflow or underflow. It takes a second pass.
template <ArrayLike X> Scalar<double> careful_length(const X &x) {
  const Scalar<double> largest = max(abs(x));
  return largest * length(x / where(largest > 0, largest, 1));
}

/// `Field` is the type of b and x: an array of any rank.
template <class Field> struct KrylovOptions {
  Scalar<double> tol = std::is_same_v<typename Field::value_type, float> ? 1e-5 : 1e-8;
  Index maxit = 100000;
  std::optional<Field> x0;
  Index restart = 30; ///< Of GMRES.
  bool quiet = false; ///< Reports no progress, as suits a solve inside another iteration.
};

template <class Field> struct Solution {
  Field x;
  Index iterations;
  Scalar<double> residual; ///< ‖b - A x‖ / ‖b‖
  Index status;
};

/// One run of a recurrence, from a residual of length 1.
struct Cycle {
  /// Leaves the loop for this reason.
  template <Operand X> void stop_if(const X &condition, const Index &reason) {
    status = where(condition, reason, status);
    break_if(condition);
  }
  /// Leaves the loop if the recurrence's residual is small enough, or lost.
  void check(const Scalar<double> &residual) {
    if (!quiet)
      progress(before + steps, "residual", scale * residual);
    stop_if(residual <= target || !isfinite(residual),
            where(isfinite(residual), status::converged, status::not_finite));
  }

  bool quiet;
  Index before, budget;
  Scalar<double> scale, target;
  Index steps = 0, status = status::iteration_limit;
};

enum class Needs { nothing, symmetry };

/// Looks for a defect of A behind a failure, given the direction of the residual and a lower bound on ‖x‖ / ‖A x‖.
template <class Op, class Field>
Index diagnose(const Op &A, const Field &r, const Scalar<double> &stretch, Needs needs, Index reason) {
  const double rounding = kRounding<typename Field::value_type>, limit = 8 * std::sqrt(rounding);
  const Field Ar = product(A, r), AAr = product(A, Ar);
  const Scalar<double> gain = length(AAr) / length(Ar); // Near ‖A‖, also if A r is only rounding errors.
  const Scalar<bool> isNull =
      length(Ar) == 0 || length(Ar) <= 8 * limit * gain || 1000 * rounding * gain * stretch >= 1;
  reason = where(isNull && (reason == status::stagnated || reason == status::breakdown), status::singular, reason);
  if (needs == Needs::symmetry)
    reason =
        where(abs(inner_product(r, AAr) - inner_product(Ar, Ar)) > limit * gain * gain, status::not_symmetric, reason);
  return reason;
}

/// Adds `correction(r, cycle)` to x until the true residual meets the tolerance, or that cannot happen.
template <class Op, class Field, class Correction>
Solution<Field> restarted(const Op &A, const Field &b, const KrylovOptions<Field> &options, Needs needs,
                          Correction correction) {
  using T = Field::value_type;
  constexpr int kPatience = 5;
  const auto &tol = options.tol;
  require(tol >= 0 && options.maxit >= 0, "tol is {} and maxit is {}; neither can be negative", tol, options.maxit);
  require(b.size() > 0, "b has no elements");
  const Scalar<double> size = careful_length(b);
  // If b = 0, so is x. A NaN in the guess or in A still shows in the residual.
  Solution<Field> s{options.x0 ? Field(*options.x0 * astype<T>(size > 0)) : zeros_like(b), 0, inf,
                    status::iteration_limit};
  Field r = b, best = s.x;
  Scalar<double> least = inf;
  Index ended = status::iteration_limit, fruitless = 0; // Why the last cycle ended; cycles since the last gain
  for (auto k : range(std::numeric_limits<int64_t>::max())) {
    r = b - product(A, s.x);
    const Scalar<double> left = careful_length(r);
    r = astype<T>(r / left);
    s.residual = left / where(size == 0, 1, size);
    // GMRES may creep on from one full cycle to the next. A cycle that ended early must have gained more.
    fruitless = where(s.residual < where(ended == status::iteration_limit, 1, 0.9) * least, 0, fruitless + 1);
    if_then(s.residual < least, [&] { std::tie(best, least) = std::tie(s.x, s.residual); });

    s.status = where(tol > 0 && fruitless >= kPatience, status::stagnated, status::iteration_limit);
    s.status = where(ended == status::converged || ended == status::iteration_limit, s.status, ended);
    s.status = where(s.residual <= tol, status::converged, where(isfinite(s.residual), s.status, status::not_finite));
    break_if(s.status != status::iteration_limit || s.iterations >= options.maxit);

    // After a false success it aims lower. No cycle can gain more digits than the type has.
    const Scalar<double> target = where(ended == status::converged, 0.5, 1) * tol / s.residual;
    Cycle cycle{options.quiet, s.iterations, options.maxit - s.iterations, s.residual, clip(target, kRounding<T>, 0.9)};
    s.x += astype<T>(left) * correction(r, cycle);
    s.iterations += cycle.steps;
    // A new start may get past a breakdown. After a cycle without a step it would only repeat that cycle.
    const Scalar<bool> early = cycle.status == status::converged || cycle.status == status::breakdown;
    ended = where(early, where(cycle.steps > 0, status::converged, status::breakdown), cycle.status);
  }
  if (!options.quiet)
    progress(s.iterations, "residual", s.residual);
  if_then(tol > 0 && s.status != status::converged && s.status != status::not_finite, [&] {
    s.status = diagnose(A, r, careful_length(s.x) / size / (1 + s.residual), needs, s.status);
    // At the limit, the last iterate is the one to go on from.
    if_then(s.status != status::iteration_limit, [&] { std::tie(s.x, s.residual) = std::tie(best, least); });
  });
  return s;
}

} // namespace sdlc::solvers
