#pragma once

// The default method for penalties that make x sparse.

#include "sdlc/solvers/proximal_gradient.h"

namespace sdlc::solvers {

/// Proximal point iterations x ← argmin objective(z) + |z - x|² / 2σ with a growing σ. Semismooth Newton steps solve
/// z = shrink(x - σ ∇(z)), where ∇ is the gradient of the smooth part. Their number hardly depends on A's condition.
/// Only AᵀA is used. `best` becomes the point with the least gap. Returns the number of steps.
template <class Problem>
Index semismooth_newton(const Problem &problem, Point &best, Scalar<double> &gap, const Stopping &stop) {
  const auto &penalty = problem.penalty;
  const Point start = best;
  Matrix<double> G = gram(problem.A);
  const auto hessian_times = [&](Vector<double> v) -> Vector<double> { return matmul(G, v) + penalty.l2 * v; };
  Vector<double> scales = problem.scales() + penalty.l2, x = start.x, z = x;
  Vector<double> downhill = start.correlation - penalty.l2 * z;
  Scalar<double> sigma = 1.0;
  Index steps = 0;
  for ([[maybe_unused]] auto i : range(minimum(stop.maxit, 500))) {
    Vector<double> step = sigma / scales, p = penalty.shrink(x + step * downhill, step);

    // p has the exact zeros, but σ magnifies its rounding errors, and not those of z.
    Vector<double> trial = where(p != 0, z, 0.0), correlation = start.correlation - matmul(G, trial - start.x);
    Point point{trial, correlation, maximum(start.misfit - dot(start.correlation + correlation, trial - start.x), 0.0)};
    Scalar<double> trial_gap = problem.gap(point);
    if_then(trial_gap < gap, [&] {
      best = point;
      gap = trial_gap;
    });
    break_if(stop.reached(gap) || !isfinite(trial_gap));

    Vector<double> error = z - p, pull = hessian_times(error);
    if_then(
        dot(error, pull) <= sum(square(p - x) / step),
        [&] {
          x = p;
          sigma = minimum(3.0 * sigma, 1e13);
        },
        [&] {
          Vector<int64_t> S = flatnonzero(p);
          Matrix<double> H = G(expand_dims(S, 1), S) + penalty.subset(S).hessian(p(S));
          Matrix<double> factor = gram_factor(H, penalty.l2 + 1.0 / step(S), problem.b.size());
          Vector<double> d = -error;
          add_at(d, S, linalg::cho_solve(factor, take(pull, S)));
          // The dual function is convex along d. Its slope is tested, which rounds less than its value.
          Vector<double> Hd = hessian_times(d);
          Scalar<double> t = 1.0, slope = dot(Hd, error);
          for ([[maybe_unused]] auto cut : range(40)) {
            break_if(dot(Hd, z + t * d - penalty.shrink(x + step * (downhill - t * Hd), step)) <= -0.1 * slope);
            t *= 0.6;
          }
          z += t * d;
          downhill -= t * Hd;
        });
    steps += 1;
  }
  return steps;
}

/// Solves the problem in the groups that are in use and those most in want of it, and repeats until none is left out.
/// Each round takes gradient steps for as long as Newton's method would need, and then changes to that.
template <class Problem> Fit<Vector<double>> working_set(const Problem &problem, const Stopping &stop) {
  Index n = problem.squares.size(), size = 128, iterations = 0, idle_rounds = 0;
  Vector<double> x = zeros<double>(n), r = problem.b;
  Scalar<double> gap = inf, least_gap = inf, least_objective = inf;
  for ([[maybe_unused]] auto round : range(1000)) {
    Point point{x, transposed_product(problem.A, r), dot(r, r)};
    Scalar<double> objective = problem.objective(point);
    gap = problem.gap(point);
    idle_rounds = where(gap < 0.9 * least_gap || objective < (1.0 - 1e-14) * least_objective, 0, idle_rounds + 1);
    least_gap = minimum(gap, least_gap);
    least_objective = minimum(objective, least_objective);
    progress(iterations, "duality gap", gap);
    break_if(stop.reached(gap) || iterations >= stop.maxit || idle_rounds == 3);

    Vector<bool> in_use = problem.penalty.pool(abs(x)) > 0;
    Vector<double> want = where(in_use, inf, problem.penalty.dual_norms(point.correlation));
    size = maximum(size, 2 * count_nonzero(in_use));
    Scalar<double> least_want = top_k(want, where(2 * size < n, size, n)).values(-1);
    Vector<int64_t> J = flatnonzero(want >= least_want && problem.penalty.pool(problem.squares) > 0);
    break_if(J.size() == 0);
    auto part = problem.subset(J);
    Point inner{x(J), point.correlation(J), point.misfit};
    Scalar<double> inner_gap = part.gap(inner), newton_cost = products_per_gram(part.A, 8);
    // While a coordinate is known to be missing, a rough solution shows as well which are needed.
    Scalar<double> target = where(least_want > 1 && 2 * size < n, 0.01 * inner_gap, 0.5 * stop.tol);
    Index budget = minimum(astype<int64_t>(newton_cost), stop.maxit - iterations);
    if_then(newton_cost > 64,
            [&] { iterations += proximal_gradient(part, inner, inner_gap, {target, budget}, false); });
    if_then(inner_gap > target && iterations < stop.maxit && J.size() <= kLargestGram,
            [&] { iterations += semismooth_newton(part, inner, inner_gap, {target, stop.maxit - iterations}); });
    x(J) = inner.x;
    r = part.residual(inner.x);
  }
  return {x, iterations, gap, stop.status(gap, iterations)};
}

} // namespace sdlc::solvers
