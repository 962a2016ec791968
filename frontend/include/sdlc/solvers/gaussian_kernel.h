#pragma once

// The matrix K(i, j) = exp(-gamma |aᵢ - aⱼ|²), and two approximations of it. Nothing here stores all of a large one.

#include "sdlc/solvers/distances.h"

namespace sdlc::solvers {

template <StoredMatrix Data> struct GaussianKernel {
  /// A row for each point, and a column for each row of `others`.
  Matrix<double> against(Matrix<double> others) const { return exp(-gamma * points.squared_distances(others)); }

  /// Some columns of K. A point's distance from itself is exactly zero.
  Matrix<double> columns(Vector<int64_t> J) const {
    return where(expand_dims(arange(points.count()), 1) == J, 1.0, against(points.dense(J)));
  }

  /// Calls `visit(start, stop)` for runs from `first` to `last`, so short that their points are small when dense.
  template <class Visit> void in_blocks(Index first, Index last, const Visit &visit) const {
    Index width = clip(floor_divide(int64_t{1} << 22, points.rows.shape(1)), 8, 128);
    for (auto start : range(first, last, width))
      visit(start, minimum(start + width, last));
  }

  /// K v, given the first columns of K. A block of columns from the diagonal down also serves as its mirror image.
  template <class Field> Field times(Field v, Matrix<double> kept) const {
    Field sum = zeros_like(v);
    const auto add = [&](Matrix<double> block, Index start, Index stop) {
      Field below = v(slice(start, end));
      below(slice(stop - start)) = 0.0;
      Field down = matmul(block, Field(v(slice(start, stop)))), across = matmul(transpose(block), below);
      sum(slice(start, end)) += down;
      sum(slice(start, stop)) += across;
    };
    add(kept, 0, kept.shape(1));
    in_blocks(kept.shape(1), points.count(), [&](Index start, Index stop) {
      GaussianKernel rest{points.subset(arange(start, points.count())), gamma};
      add(rest.columns(arange(stop - start)), start, stop);
    });
    return sum;
  }

  /// The function with these coefficients, at other points.
  template <class Field> Field predict(const Data &test, Field coefficients) const {
    auto shape = coefficients.shape();
    shape[0] = test.shape(0);
    Field values = zeros<double>(shape);
    in_blocks(0, test.shape(0), [&](Index start, Index stop) {
      values(slice(start, stop)) =
          matmul(transpose(against(to_dense(take(test, arange(start, stop), 0)))), coefficients);
    });
    return values;
  }

  Points<Data> points;
  Scalar<double> gamma;
};

/// The inverse of F Fᵀ + shift I, where F Fᵀ is Nyström's approximation of K from a few of its columns.
struct Nystrom {
  template <class Data>
  static Nystrom of(const GaussianKernel<Data> &K, Vector<int64_t> landmarks, Scalar<double> lambda) {
    Index m = K.points.count(), rank = landmarks.size();
    Matrix<double> C = K.columns(landmarks);
    // Rounding errors in the distances can make the landmarks' own matrix indefinite by this much.
    Scalar<double> error = 8 * kRounding<double> * rank * (1.0 + K.gamma * K.points.largest_term());
    Matrix<double> L = gram_factor(take(C, landmarks, 0), full(rank, error + 1e-10), rank);
    Matrix<double> Ft = linalg::solve_triangular(L, transpose(C), lower), G = gram(transpose(Ft));
    // The shift takes in the mean of what the approximation leaves of K's diagonal.
    Scalar<double> shift = lambda + maximum(1.0 - trace(G) / m, 1e-10);
    return {Ft, gram_factor(G, full(rank, shift), m)};
  }

  /// Woodbury's identity, without its constant factor.
  template <class Field> Field operator()(Field r) const {
    return r - matmul(transpose(Ft), linalg::cho_solve(factor, matmul(Ft, r)));
  }

  Matrix<double> Ft, factor;
};

/// Rahimi and Recht's features Z of the rows of A, for which Z Zᵀ is near K. One seed gives the same map for every A.
template <StoredMatrix Data>
Matrix<double> random_features(const Data &A, Scalar<double> gamma, Index count, Index seed) {
  Random rng(seed);
  Matrix<double> frequencies = sqrt(2.0 * gamma) * rng.standard_normal<double>(A.shape(1), count);
  Vector<double> phases = 2.0 * pi * rng.random<double>(count);
  return sqrt(2.0 / count) * cos(matmul(A, frequencies) + phases);
}

} // namespace sdlc::solvers
