#pragma once

// Ridge regression with a Gaussian kernel. b is a vector, or a matrix with a column for each target.

#include "sdlc/solvers/classes.h"
#include "sdlc/solvers/duality_gap.h"
#include "sdlc/solvers/gaussian_kernel.h"
#include "sdlc/solvers/inner_cg.h"

namespace sdlc::solvers {

struct KernelOptions {
  Stopping stop = {1e-8, 10000};
  Index cache = 256; ///< MiB for columns of K, if it is small or the rows of A are long.
  Index seed = 0;
};

template <StoredMatrix Data> auto gaussian_kernel(const Data &A, Scalar<double> gamma) {
  require(gamma > 0 && isfinite(gamma), "gamma is {}; it must be finite, and above 0", gamma);
  auto points = Points<decltype(astype<double>(A))>::of(astype<double>(A));
  require(isfinite(gamma * points.largest_term()), "A holds a NaN, an infinity, or a number too large to square");
  return GaussianKernel<decltype(points.rows)>{points, gamma};
}

/// Solves (K + lambda I) x = b by conjugate gradients. A Nyström approximation preconditions them, and its rank doubles
/// whenever the products have cost more than that will.
template <class Data, class Field>
Solution<Field> kernel_ridge(const GaussianKernel<Data> &K, Field b, Scalar<double> lambda,
                             const KernelOptions &options = {}) {
  const Stopping &stop = options.stop;
  require_settings(lambda, stop);
  require_rows(K.points.rows, b.shape(0));
  require(options.cache >= 0, "cache is {}; it must be 0 or more", options.cache);
  Index m = b.shape(0), iterations = 0;
  Scalar<double> row_length = stored_entries(K.points.rows) / m;
  Index kept_columns =
      where(row_length > 16 || m <= 2048, minimum(astype<int64_t>(options.cache * 131072.0 / m), m), 0);
  Matrix<double> kept = zeros<double>(m, kept_columns);
  K.in_blocks(0, kept_columns,
              [&](Index start, Index stop) { kept(slice(), slice(start, stop)) = K.columns(arange(start, stop)); });

  Vector<int64_t> shuffled = Random(options.seed).permutation(m);
  Index most = minimum(m, maximum(floor_divide(int64_t{1} << 25, m), 256));
  Index rank = minimum(astype<int64_t>(where(kept_columns == m, 3.0, 6.0) * sqrt(m)), most);
  Field x = zeros_like(b), r = b;
  Scalar<double> size = length(b), residual = ratio(size, size);
  for ([[maybe_unused]] auto round : range(100)) {
    progress(iterations, "residual", residual);
    break_if(stop.reached(residual) || iterations >= stop.maxit);
    Index budget = where(rank < most, 20 + floor_divide(rank * rank, m), stop.maxit);
    x += inner_cg([&](Field v) -> Field { return K.times(v, kept) + lambda * v; },
                  Nystrom::of(K, shuffled(slice(rank)), lambda), r,
                  [&](Field left, Scalar<double> /*rho*/) { return length(left) <= 0.9 * stop.tol * size; },
                  minimum(budget, stop.maxit - iterations), iterations);
    r = b - K.times(x, kept) - lambda * x;
    Scalar<double> before = residual;
    residual = ratio(length(r), size);
    break_if(rank == most && residual > 0.5 * before);
    rank = minimum(2 * rank, most);
  }
  return {x, iterations, residual, stop.status(residual, iterations)};
}

/// Ridge regression on `random_features(A, gamma, features, seed)`, by its normal equations.
template <StoredMatrix Data, class Field>
Solution<Field> random_feature_ridge(const Data &A, Field b, Scalar<double> lambda, Scalar<double> gamma,
                                     Index features, const KernelOptions &options = {}) {
  require_settings(lambda, options.stop);
  require_rows(A, b.shape(0));
  require(features >= 1, "features is {}; it must be 1 or more", features);
  Matrix<double> Z = random_features(A, gamma, features, options.seed), G = gram(Z);
  Field c = matmul(transpose(Z), b), x = solve_gram(G, lambda, c, b.shape(0));
  Scalar<double> residual = ratio(length(c - matmul(G, x) - lambda * x), length(c));
  return {x, 1, residual, options.stop.status(residual, 1)};
}

/// Targets of -1 and 1 that set each class against the rest. Two classes need only the column of the second.
template <class T> Matrix<double> class_targets(Vector<T> labels, Vector<T> classes) {
  return 2.0 * indicators(labels, classes)(slice(), slice(where(classes.size() == 2, 1, 0), end)) - 1.0;
}

/// The labels that a fit to `class_targets` predicts.
template <class T> Vector<T> predicted_classes(Matrix<double> values, Vector<T> classes) {
  return take(classes, where(classes.size() == 2, astype<int64_t>(values(slice(), 0) > 0), argmax(values, 1)));
}

} // namespace sdlc::solvers
