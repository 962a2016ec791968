#pragma once

// Least squares with a penalty that makes x sparse. A is a matrix, or a LinearOperator on vectors of double.

#include "sdlc/solvers/block_descent.h"
#include "sdlc/solvers/working_set.h"

namespace sdlc::solvers {

struct RegressionOptions {
  Stopping stop = {};
  /// "auto", "proximal", "coordinate", "block" or "accelerated". An operator has no columns, and takes the second.
  std::string method = "auto";
  Index block = 8; ///< The groups in a block.
  Index seed = 0;
};

template <class T> Fit<Vector<T>> rounded(const Fit<Vector<double>> &fit) {
  return {astype<T>(fit.x), fit.iterations, fit.gap, fit.status};
}

/// Minimises |A x - b|² / 2 + penalty(x) by a method that uses only the proximal map.
template <class Problem> Fit<Vector<double>> first_order(const Problem &problem, const RegressionOptions &options) {
  const std::string &method = options.method;
  if constexpr (StoredMatrix<decltype(problem.A)>)
    if (method == "coordinate" || method == "block" || method == "accelerated")
      return block_descent(problem, method == "coordinate" ? Index(1) : options.block, method == "accelerated",
                           options.seed, options.stop);
  if (method != "auto" && method != "proximal")
    core::fail("the method is '" + method +
               "'; write auto, proximal, or for a stored matrix coordinate, block or accelerated");
  Point point = problem.at(zeros_like(problem.squares));
  Scalar<double> gap = problem.gap(point);
  Index steps = proximal_gradient(problem, point, gap, options.stop);
  return {point.x, steps, gap, options.stop.status(gap, steps)};
}

/// Minimises |A x - b|² / 2 + penalty(x), for any penalty with the members of `ElasticNet`.
template <class Op, class T, class Penalty>
Fit<Vector<T>> penalized(const Op &A, Vector<T> b, const Penalty &penalty, const RegressionOptions &options = {}) {
  require_rows(A, b.size());
  auto problem = regression(A, b, penalty);
  if constexpr (StoredMatrix<Op>)
    if (options.method == "auto")
      return rounded<T>(working_set(problem, options.stop));
  return rounded<T>(first_order(problem, options));
}

inline void require_ratio(Scalar<double> l1_ratio) {
  require(l1_ratio >= 0 && l1_ratio <= 1, "l1_ratio is {}; it must be from 0 to 1", l1_ratio);
}

/// The penalty is lambda (l1_ratio Σ |xⱼ| + (1 - l1_ratio) |x|² / 2).
template <class Op, class T>
Fit<Vector<T>> elastic_net(const Op &A, Vector<T> b, Scalar<double> lambda, Scalar<double> l1_ratio,
                           const RegressionOptions &options = {}) {
  require_settings(lambda, options.stop);
  require_ratio(l1_ratio);
  return penalized(A, b, ElasticNet{lambda * l1_ratio, lambda * (1.0 - l1_ratio)}, options);
}

/// The penalty is lambda Σ |xⱼ|.
template <class Op, class T>
Fit<Vector<T>> lasso(const Op &A, Vector<T> b, Scalar<double> lambda, const RegressionOptions &options = {}) {
  return solvers::elastic_net(A, b, lambda, 1.0, options);
}

/// Labels for consecutive groups of `size` columns.
inline Vector<int64_t> consecutive_groups(Index columns, Index size) {
  require(size >= 1, "group_size is {}; it must be 1 or more", size);
  return floor_divide(arange(columns), size);
}

/// The penalty is lambda (l1_ratio Σ |xⱼ| + (1 - l1_ratio) Σ √(size of g) |x(g)|). A group g is the columns with one
/// label.
template <class Op, class T>
Fit<Vector<T>> sparse_group_lasso(const Op &A, Vector<T> b, Scalar<double> lambda, Vector<int64_t> labels,
                                  Scalar<double> l1_ratio, const RegressionOptions &options = {}) {
  require_settings(lambda, options.stop);
  require_ratio(l1_ratio);
  require(labels.size() == A.shape(1), "groups has {} labels, but A has {} columns; give one for each column",
          labels.size(), A.shape(1));
  Vector<int64_t> groups = unique_inverse(labels).inverse_indices;
  Vector<double> weights = lambda * (1.0 - l1_ratio) * sqrt(astype<double>(bincount(groups)));
  return penalized(A, b, SparseGroups{lambda * l1_ratio, 0.0, groups, weights}, options);
}

template <class Op, class T>
Fit<Vector<T>> group_lasso(const Op &A, Vector<T> b, Scalar<double> lambda, Vector<int64_t> labels,
                           const RegressionOptions &options = {}) {
  return solvers::sparse_group_lasso(A, b, lambda, labels, 0.0, options);
}

} // namespace sdlc::solvers
