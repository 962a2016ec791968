#pragma once

#include "sdlc/solvers/duality_gap.h"

#include <optional>

namespace sdlc::solvers {

struct PageRankOptions {
  Scalar<double> alpha = 0.85; ///< The chance of following a link.
  Stopping stop = {1e-10, 10000};
};

template <class T> struct Scores {
  Vector<T> scores;
  Index iterations;
  Scalar<double> residual; ///< The 1-norm of the change that one more step makes.
  Index status;
};

/// Improves the last of some iterates, given the steps between them: the combination of those with the least length is
/// the residual of a better point. That point is taken only if it wins in the 1-norm too, in which steps contract.
inline Vector<double> extrapolate(Vector<double> last, Matrix<double> steps) {
  Index count = steps.shape(0);
  Matrix<double> factor = gram_factor(gram(transpose(steps)), zeros<double>(count), last.size());
  Vector<double> weights = linalg::cho_solve(factor, ones<double>(count));
  weights /= sum(weights);
  Scalar<bool> wins = sum(abs(matmul(weights, steps))) < sum(abs(steps(-1)));
  return where(wins, maximum(last - matmul(cumulative_sum(weights) - weights, steps), 0.0), last);
}

/// Where a random walk spends its time. `spread(v)` is Aᵀv, and `degrees` are the sums of A's rows. With the chance
/// 1 - alpha, and always where there is no link, the walk jumps to a vertex drawn from `restart`.
template <class Spread>
Scores<double> random_walk(const Spread &spread, Vector<double> degrees, Vector<double> restart,
                           const PageRankOptions &options) {
  constexpr int64_t kSteps = 8;
  const auto &[alpha, stop] = options;
  require(alpha >= 0 && alpha < 1, "alpha is {}; it must be at least 0, and below 1", alpha);
  require_settings(0.0, stop);
  Vector<double> x = restart, share = where(degrees == 0, 0.0, alpha / degrees);
  Matrix<double> steps = zeros<double>(kSteps, x.size());
  Scalar<double> residual = inf;
  Index iterations = 0;
  for (auto i : range(stop.maxit + 1)) {
    Vector<double> sent = share * x, next = spread(sent) + (1.0 - dot(sent, degrees)) * restart;
    steps(i % kSteps) = next - x;
    residual = sum(abs(next - x));
    progress(iterations, "residual", residual);
    break_if(stop.reached(residual) || iterations == stop.maxit);
    x = next;
    if_then(i % kSteps == kSteps - 1, [&] { x = extrapolate(x, steps); });
    iterations += 1;
  }
  return {x / sum(x), iterations, residual, stop.status(residual, iterations)};
}

/// Equal chances for the seeds, which may repeat.
inline Vector<double> restart_at(Vector<int64_t> seeds, Index n) {
  require(seeds.size() > 0, "seeds is empty; give at least one vertex");
  require(min(seeds) >= 0 && max(seeds) < n, "seeds go from {} to {}, but the vertices are numbered from 0 to {}",
          min(seeds), max(seeds), n - 1);
  Vector<double> chances = zeros<double>(n);
  chances(seeds) = 1.0;
  return chances / sum(chances);
}

template <class Op> void require_graph(const Op &A) {
  require(A.shape(0) == A.shape(1) && A.shape(0) > 0, "A is {} x {}; a graph has a row and a column for each vertex",
          A.shape(0), A.shape(1));
  if constexpr (StoredMatrix<Op>)
    require(!(min(A) < 0), "A holds {}; the weight of a link cannot be negative", min(A));
}

/// A(i, j) is the weight of the link from i to j. With seeds, the walk restarts only at those vertices.
template <class Op>
Scores<double> pagerank(const Op &A, const std::optional<Vector<int64_t>> &seeds = {},
                        const PageRankOptions &options = {}) {
  require_graph(A);
  Index n = A.shape(0);
  Vector<double> degrees;
  if constexpr (StoredMatrix<Op>)
    degrees = sum(astype<double>(A), 1);
  else
    degrees = product(A, ones<double>(n));
  return random_walk([&](Vector<double> v) { return transposed_product(A, v); }, degrees,
                     seeds ? restart_at(*seeds, n) : full(n, 1.0 / n), options);
}

} // namespace sdlc::solvers
