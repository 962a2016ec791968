#pragma once

// Gram matrices, for solvers that change from products to a factorization once that is the cheaper way.

#include "sdlc/solvers/krylov.h"

namespace sdlc::solvers {

/// No Gram matrix has more rows than this, which make 128 MiB.
constexpr int64_t kLargestGram = 4096;

/// AᵀA, as a dense matrix.
template <StoredMatrix Data> Matrix<double> gram(const Data &A) {
  auto B = astype<double>(A);
  if constexpr (core::kIsSparse<Data>) {
    Matrix<double> G = zeros<double>(0, 0);
    // With few zeros, whole rows in vector instructions are quicker than their entries one by one.
    if_then(
        astype<double>(A.shape(0)) * A.shape(1) < 32.0 * A.nnz(), [&] { G = matmul(transpose(B), to_dense(B)); },
        [&] { G = to_dense(matmul(transpose(B), B)); });
    return G;
  } else {
    return matmul(transpose(B), B);
  }
}

/// The squared length of each column.
template <StoredMatrix Data> Vector<double> column_squares(const Data &A) { return sum(square(astype<double>(A)), 0); }

template <StoredMatrix Data> Index stored_entries(const Data &A) {
  if constexpr (core::kIsSparse<Data>)
    return A.nnz();
  else
    return A.size();
}

/// The Cholesky factor of G + diag(shift), for a Gram matrix of vectors with `terms` elements. Its diagonal grows by as
/// much as rounding could take away, so a singular G has a factor too.
inline Matrix<double> gram_factor(Matrix<double> G, Vector<double> shift, Index terms) {
  Vector<double> added = shift + kRounding<double> * (terms + 4 * shift.size() + 64) * diagonal(G);
  return linalg::cholesky(G + diag(where(added > 0, added, 1.0)));
}

/// Solves (G + lambda I) y = c. The second step removes the effect of the factor's margin.
template <class Field> Field solve_gram(Matrix<double> G, Scalar<double> lambda, Field c, Index terms) {
  Matrix<double> factor = gram_factor(G, full(G.shape(0), lambda), terms);
  Field y = zeros_like(c);
  for ([[maybe_unused]] auto i : range(2))
    y += linalg::cho_solve(factor, Field(c - matmul(G, y) - lambda * y));
  return y;
}

/// A preconditioner: the inverse of a matrix with this Cholesky factor or, while that is empty, of a diagonal.
struct HessianInverse {
  template <int Rank> Array<double, Rank> operator()(Array<double, Rank> r) const {
    if_then(
        factor.size() > 0, [&] { r = linalg::cho_solve(factor, r); },
        [&] {
          if constexpr (Rank == 1)
            r *= reciprocals;
          else
            r *= expand_dims(reciprocals, 1);
        });
    return r;
  }

  Vector<double> reciprocals;
  Matrix<double> factor = zeros<double>(0, 0);
};

/// How many products with AᵀA take as long as forming it and factoring it so many times. It is infinite if that matrix
/// is too large. The unit of the terms is one entry of A in a product.
template <StoredMatrix Data> Scalar<double> products_per_gram(const Data &A, double factorizations) {
  Scalar<double> m = A.shape(0), n = A.shape(1), entries = stored_entries(A);
  Scalar<double> forming = entries * n / 12.0, factoring = n * n * (n / 40.0 + 3.0);
  if constexpr (core::kIsSparse<Data>)
    forming = entries * (minimum(3.0 * entries / m, n / 8.0) + 10.0);
  return where(n <= kLargestGram, (forming + factorizations * factoring) / (entries + 5000.0), inf);
}

} // namespace sdlc::solvers
