#pragma once

// Penalties of the form N(x) + l2 |x|² / 2, where N is a norm or zero. The solvers know them only by these members.

#include "sdlc/solvers/common.h"

namespace sdlc::solvers {

/// Moves each element towards zero by `amount`, and no further.
template <class Z, class Amount> auto soft_threshold(const Z &z, const Amount &amount) {
  return copysign(maximum(abs(z) - amount, 0.0), z);
}

/// numerator / denominator, where 0 / 0 is 0.
template <class X, class Y> auto ratio(const X &numerator, const Y &denominator) {
  return where(numerator == 0, 0.0, numerator / denominator);
}

/// N(x) = l1 Σ |xⱼ|. Each coordinate is a group of its own.
struct ElasticNet {
  static constexpr bool grouped = false;

  Scalar<double> norm(Vector<double> x) const { return l1 * sum(abs(x)); }
  Scalar<bool> vanishes() const { return l1 == 0 && l2 == 0; }
  /// The proximal map of N, with a step for each coordinate. Steps are equal within a group.
  Vector<double> shrink(Vector<double> z, Vector<double> step) const { return soft_threshold(z, step * l1); }
  /// For each coordinate, a bound on its group's dual norm that is at most 1 wherever `shrink` gives zero.
  Vector<double> dual_norms(Vector<double> v) const { return ratio(abs(v), l1); }
  /// The Hessian of N at an x with no zeros.
  Matrix<double> hessian(Vector<double> x) const { return zeros<double>(x.size(), x.size()); }
  /// Each element becomes the largest of its group.
  Vector<double> pool(Vector<double> v) const { return v; }
  /// The penalty on some of the coordinates, with the others at zero.
  ElasticNet subset(Vector<int64_t> /*coordinates*/) const { return *this; }

  Scalar<double> l1, l2;
};

/// N(x) = l1 Σ |xⱼ| + Σ weights(g) |x(groups == g)|, with groups numbered from 0.
struct SparseGroups {
  static constexpr bool grouped = true;

  /// The length of each group's part of x.
  Vector<double> lengths(Vector<double> x) const {
    Vector<double> squares = zeros_like(weights);
    add_at(squares, groups, x * x);
    return sqrt(squares);
  }
  Scalar<double> norm(Vector<double> x) const { return l1 * sum(abs(x)) + dot(weights, lengths(x)); }
  Scalar<bool> vanishes() const { return l1 == 0 && l2 == 0 && all(weights == 0); }
  Vector<double> shrink(Vector<double> z, Vector<double> step) const {
    Vector<double> s = soft_threshold(z, step * l1);
    return s * maximum(1.0 - step * take(ratio(weights, lengths(s)), groups), 0.0);
  }
  /// The dual ball is a cube plus a sphere. Either may grow to take in what lies outside, and the lesser growth counts.
  Vector<double> dual_norms(Vector<double> v) const {
    Vector<double> s = soft_threshold(v, l1), filled = take(ratio(lengths(s), weights), groups);
    return where(filled <= 1, filled, minimum(filled, 1.0 + pool(abs(s)) * (1.0 - 1.0 / filled) / l1));
  }
  Matrix<double> hessian(Vector<double> x) const {
    Vector<double> length = take(lengths(x), groups), u = x / length;
    // The margin keeps it positive through rounding, however short a group is.
    auto projector = (1.0 + 1e-12) * eye<double>(x.size()) - outer(u, u);
    return where(expand_dims(groups, 1) == groups, take(weights, groups) / length * projector, 0.0);
  }
  Vector<double> pool(Vector<double> v) const {
    Vector<double> largest = zeros_like(weights);
    maximum_at(largest, groups, v);
    return take(largest, groups);
  }
  SparseGroups subset(Vector<int64_t> coordinates) const { return {l1, l2, take(groups, coordinates), weights}; }

  Scalar<double> l1, l2;
  Vector<int64_t> groups;
  Vector<double> weights;
};

/// The proximal map of the whole penalty.
template <class Penalty> Vector<double> prox(const Penalty &penalty, Vector<double> z, Vector<double> step) {
  return penalty.shrink(z, step) / (1.0 + step * penalty.l2);
}

} // namespace sdlc::solvers
