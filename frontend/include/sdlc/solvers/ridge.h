#pragma once

#include "sdlc/solvers/inner_cg.h"
#include "sdlc/solvers/lasso.h"

namespace sdlc::solvers {

/// Ridge regression by the smaller of AᵀA and A Aᵀ.
template <class Problem> Vector<double> direct_ridge(const Problem &problem) {
  Vector<double> x = zeros_like(problem.squares);
  if_then(
      x.size() <= problem.b.size(),
      [&] {
        x = solve_gram(gram(problem.A), problem.penalty.l2, transposed_product(problem.A, problem.b), problem.b.size());
      },
      [&] {
        x = transposed_product(problem.A,
                               solve_gram(gram(transpose(problem.A)), problem.penalty.l2, problem.b, x.size()));
      });
  return x;
}

/// Conjugate gradients on the normal equations, unless they fall behind the direct method. Then comes that, and the
/// same iteration removes what error it leaves.
template <class Problem> Fit<Vector<double>> normal_equations(const Problem &problem, const Stopping &stop) {
  const auto &A = problem.A;
  Scalar<double> lambda = problem.penalty.l2, gap = inf, least_gap = inf, direct_cost = inf;
  if constexpr (StoredMatrix<decltype(problem.A)>)
    direct_cost = minimum(products_per_gram(A, 1), products_per_gram(transpose(A), 1));
  Scalar<bool> direct_next = direct_cost < 24, direct_left = isfinite(direct_cost);
  Index iterations = 0, idle_rounds = 0;
  Vector<double> x = zeros_like(problem.squares), weights = 1.0 / (problem.scales() + lambda);
  for ([[maybe_unused]] auto round : range(100)) {
    if constexpr (StoredMatrix<decltype(problem.A)>)
      if_then(direct_next && iterations < stop.maxit && isfinite(sum(problem.squares)), [&] {
        x = direct_ridge(problem);
        direct_next = direct_left = false;
        iterations += 1;
      });
    Point point = problem.at(x);
    gap = problem.gap(point);
    idle_rounds = where(gap < 0.9 * least_gap, 0, idle_rounds + 1);
    least_gap = minimum(gap, least_gap);
    progress(iterations, "duality gap", gap);
    break_if(stop.reached(gap) || iterations >= stop.maxit || idle_rounds == 3);

    // The gap is the gradient's square over 2 lambda.
    Scalar<double> enough = 0.2 * lambda * stop.tol * problem.objective(point);
    Scalar<double> floor =
        square(problem.b_norm * maximum(where(lambda > 0, 0.0, 0.5 * stop.tol), 8 * kRounding<double>));
    Scalar<double> first = 0.0;
    const auto done = [&](Vector<double> r, Scalar<double> rho) {
      // The schedule gains 16 digits of rho in half the direct method's time, with 4 steps of grace.
      first = where(first > 0, first, rho);
      Scalar<bool> solved = dot(r, r) <= enough || rho <= floor;
      direct_next = direct_left && !solved && log10(first / rho) < 32.0 * (iterations - 4.0) / direct_cost;
      return solved || direct_next;
    };
    x += inner_cg([&](Vector<double> v) -> Vector<double> { return transposed_product(A, product(A, v)) + lambda * v; },
                  [&](Vector<double> r) -> Vector<double> { return weights * r; },
                  Vector<double>(point.correlation - lambda * x), done, stop.maxit - iterations, iterations);
  }
  return {x, iterations, gap, stop.status(gap, iterations)};
}

/// Minimises |A x - b|² / 2 + lambda |x|² / 2.
template <class Op, class T>
Fit<Vector<T>> ridge(const Op &A, Vector<T> b, Scalar<double> lambda, const RegressionOptions &options = {{1e-12}}) {
  require_settings(lambda, options.stop);
  require_rows(A, b.size());
  auto problem = regression(A, b, ElasticNet{0.0, lambda});
  return rounded<T>(options.method == "auto" ? normal_equations(problem, options.stop) : first_order(problem, options));
}

} // namespace sdlc::solvers
