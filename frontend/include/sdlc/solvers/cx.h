#pragma once

// The CX decomposition: A is near C X, where C is a few of its own columns.

#include "sdlc/solvers/tsvd.h"

namespace sdlc::solvers {

template <class T> struct Cx {
  Vector<int64_t> columns; ///< Distinct and ascending.
  Matrix<T> X;
  Vector<T> leverage; ///< Each column's share of the leading k right singular vectors. These sum to 1, unless A is 0.
  Index iterations;   ///< This and the rest are those of `tsvd`.
  Scalar<double> residual;
  Index status;
};

/// Picks c columns by their leverage for rank k: a "sample" at random, or the "top" ones. X is the matrix of least norm
/// that minimises |A - C X|.
template <StoredMatrix Data, class T = typename Data::value_type>
Cx<T> cx(const Data &A, const Index &k, const Index &c, const std::string &method = "sample",
         const SvdOptions &options = {}) {
  const Index n = A.shape(1);
  require(c >= 1 && c <= n, "c is {}, but it must be from 1 to {}, the number of columns of A", c, n);
  require(method == "sample" || method == "top", "the method must be sample or top");
  const auto significant = [](const Vector<T> &S) { return S > 100 * kRounding<T> * S(0); };
  const TruncatedSvd<T> svd = tsvd(A, k, options);
  const Vector<T> counted = astype<T>(significant(svd.S));
  const Vector<T> leverage = matmul(counted, svd.Vt * svd.Vt) / maximum(sum(counted), 1);

  // Priority sampling: the c largest of score / uniform. A column whose score is above about 1 / c is always among
  // them.
  Random rng(options.seed + 1);
  const Vector<T> priority = method == "top" ? leverage : Vector<T>(leverage / (1 - rng.random<T>(n)));
  const Vector<int64_t> columns = sort(top_k(priority, c).indices);

  auto [U, S, Vt] = linalg::svd(to_dense(take(A, columns, 1)));
  const Matrix<T> X = matmul(transpose(Vt) * where(significant(S), 1 / S, 0), transpose(matmul(transpose(A), U)));
  return {columns, X, leverage, svd.iterations, svd.residual, svd.status};
}

} // namespace sdlc::solvers
