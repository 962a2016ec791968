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

/// Conjugate gradients on the normal equations. Whenever they fall behind the direct method, the next stage begins.
/// After the direct method, the same iteration removes what error it leaves.
template <class Problem> Fit<Vector<double>> normal_equations(const Problem &problem, const Stopping &stop) {
  // The preconditioner is the diagonal at first. For a tall dense matrix, the Gram matrix of every fifth row follows.
  constexpr int64_t kDiagonal = 0, kSampled = 1, kDirect = 2, kPolish = 3;
  using Op = decltype(problem.A);
  const Op &A = problem.A;
  Scalar<double> lambda = problem.penalty.l2, gap = inf, least_gap = inf, direct_cost = inf;
  if constexpr (StoredMatrix<Op>)
    direct_cost = minimum(products_per_gram(A, 1), products_per_gram(transpose(A), 1));
  Index stage = where(direct_cost < 16, kDirect, where(isfinite(direct_cost), kDiagonal, kPolish));
  Index iterations = 0, idle_rounds = 0;
  Vector<double> x = zeros_like(problem.squares);
  HessianInverse inverse{1.0 / (problem.scales() + lambda)};
  for ([[maybe_unused]] auto round : range(100)) {
    if constexpr (StoredMatrix<Op>)
      if_then(stage == kDirect && iterations < stop.maxit && isfinite(sum(problem.squares)), [&] {
        x = direct_ridge(problem);
        stage = kPolish;
        iterations += 1;
      });
    Point point = problem.at(x);
    gap = problem.gap(point);
    idle_rounds = where(gap < 0.9 * least_gap || stage != kPolish, 0, idle_rounds + 1);
    least_gap = minimum(gap, least_gap);
    progress(iterations, "duality gap", gap);
    break_if(stop.reached(gap) || iterations >= stop.maxit || idle_rounds == 3);

    Scalar<bool> can_sample = false;
    if constexpr (ArrayLike<Op>) {
      can_sample = stage == kDiagonal && A.shape(0) >= 15 * A.shape(1);
      if_then(stage == kSampled && inverse.factor.size() == 0, [&] {
        Matrix<double> G = 5.0 * gram(Op(A(slice(0, end, 5))));
        inverse.factor = gram_factor(G, lambda + maximum(0.5 * problem.squares - diagonal(G), 0.0), A.shape(0));
      });
    }
    // The gap is the gradient's square over 2 lambda.
    Scalar<double> enough = 0.2 * lambda * stop.tol * problem.objective(point), first = 0.0;
    Scalar<double> floor =
        square(problem.b_norm * maximum(where(lambda > 0, 0.0, 0.5 * stop.tol), 8 * kRounding<double>));
    Index start = iterations;
    const auto done = [&](Vector<double> r, Scalar<double> rho) {
      // The schedule gains 16 digits of rho in a share of the direct method's time, after 3 steps of grace.
      first = where(first > 0, first, rho);
      Scalar<double> due = 16.0 * (iterations - start - 3.0) / (where(can_sample, 0.25, 0.7) * direct_cost);
      Scalar<bool> solved = dot(r, r) <= enough || rho <= floor;
      Scalar<bool> behind = stage < kDirect && !solved && log10(first / rho) < due;
      stage = where(behind, where(can_sample, kSampled, kDirect), stage);
      return solved || behind;
    };
    const auto hessian = [&](Vector<double> v) -> Vector<double> {
      return transposed_product(A, product(A, v)) + lambda * v;
    };
    x += inner_cg(hessian, inverse, Vector<double>(point.correlation - lambda * x), done, stop.maxit - iterations,
                  iterations);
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
