#pragma once

#include "sdlc/solvers/gram.h"

namespace sdlc::solvers {

/// The rows of a matrix as points, whose distances to others come from one matrix product. Dense rows are measured from
/// their mean, so that a large offset does not cancel the digits that matter.
template <StoredMatrix Data> struct Points {
  using T = typename Data::value_type;

  static Points of(const Data &A) {
    if constexpr (core::kIsSparse<Data>) {
      return {A, zeros<T>(A.shape(1)), sum(square(A), 1)};
    } else {
      Vector<T> centre = mean(A, 0);
      return {A, centre, sum(square(A - centre), 1)};
    }
  }

  Index count() const { return rows.shape(0); }
  Points subset(Vector<int64_t> I) const { return {take(rows, I, 0), origin, take(squares, I)}; }
  Matrix<T> dense(Vector<int64_t> I) const { return to_dense(take(rows, I, 0)); }

  /// A bound on the terms of a squared distance between two of the points, whose rounding errors follow it.
  Scalar<T> largest_term() const { return 4 * (max(squares) + sqrt(max(squares) * dot(origin, origin))); }

  /// A row for each point, and a column for each row of `others`.
  Matrix<T> squared_distances(Matrix<T> others) const {
    Matrix<T> relative = others - origin;
    Vector<T> own = sum(relative * (relative + 2 * origin), 1);
    return maximum(expand_dims(squares, 1) + own + matmul(rows, transpose(Matrix<T>(-2 * relative))), 0);
  }

  Data rows;
  Vector<T> origin, squares; ///< The squared distance of each point from the origin.
};

} // namespace sdlc::solvers
