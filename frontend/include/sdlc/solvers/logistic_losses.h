#pragma once

// Losses of the scores z = A x, for each row. `slope` is the gradient in z, and `bend` applies the Hessian.

#include "sdlc/solvers/common.h"

namespace sdlc::solvers {

/// Two classes, with the signs -1 and 1.
struct BinaryLoss {
  using Field = Vector<double>;

  Field zero(Index rows) const { return zeros<double>(rows); }
  static auto by_row(Vector<double> v) { return v; }
  /// A direction without any part that changes no probability.
  static Field essential(Field d) { return d; }
  BinaryLoss subset(Vector<int64_t> I) const { return {take(signs, I)}; }

  Scalar<double> value(Field z) const { return sum(maximum(-signs * z, 0.0) + log1p(exp(-abs(z)))); }
  Field slope(Field z) const {
    auto small = exp(-abs(z));
    return -signs * where(signs * z > 0, small, 1.0) / (1.0 + small);
  }
  /// One number for each row that stands for its Hessian.
  Vector<double> weights(Field slope) const { return abs(slope) * (1.0 - abs(slope)); }
  Field bend(Field slope, Field dz) const { return weights(slope) * dz; }

  Vector<double> signs;
};

/// A score for each class, and the softmax of a row's scores as its probabilities.
struct MultinomialLoss {
  using Field = Matrix<double>;

  Field zero(Index rows) const { return zeros<double>(rows, targets.shape(1)); }
  static auto by_row(Vector<double> v) { return expand_dims(v, 1); }
  static Field essential(Field d) { return d - mean(d, 1, keepdims); }
  MultinomialLoss subset(Vector<int64_t> I) const { return {take(targets, I, 0)}; }

  // Both go by the other classes, whose small probabilities keep their digits when the right one's is near 1.
  Scalar<double> value(Field z) const {
    Vector<double> top = max(z, 1), behind = top - sum(targets * z, 1);
    return sum(behind + log1p(sum((1.0 - targets) * exp(z - by_row(top)), 1) + expm1(-behind)));
  }
  Field slope(Field z) const {
    Field others = (1.0 - targets) * softmax(z, 1);
    return others - targets * sum(others, 1, keepdims);
  }
  Vector<double> weights(Field slope) const { return mean((slope + targets) * (1.0 - targets - slope), 1); }
  Field bend(Field slope, Field dz) const {
    Field p = slope + targets;
    return p * (dz - sum(p * dz, 1, keepdims));
  }

  Matrix<double> targets; ///< 1 for each row's class, and 0 for the others.
};

} // namespace sdlc::solvers
