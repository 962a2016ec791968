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
  /// The proximal map of N, with a step for each coordinate.
  Vector<double> shrink(Vector<double> z, Vector<double> step) const { return soft_threshold(z, step * l1); }
  /// The squared distance of v from the dual ball: the gradients that N has at zero.
  Scalar<double> squared_excess(Vector<double> v) const { return sum(square(soft_threshold(v, l1))); }
  /// For each coordinate, a bound on its group's dual norm that is at most 1 within that ball.
  Vector<double> dual_norms(Vector<double> v) const { return ratio(abs(v), l1); }
  /// The Hessian of N at an x with no zeros.
  Matrix<double> hessian(Vector<double> x) const { return zeros<double>(x.size(), x.size()); }
  /// Each element becomes the largest of its group, or zero if that is more.
  Vector<double> pool(Vector<double> v) const { return maximum(v, 0.0); }
  /// The penalty on some of the coordinates, with the others at zero.
  ElasticNet subset(Vector<int64_t> /*coordinates*/) const { return *this; }

  Scalar<double> l1, l2;
};

/// N(x) = l1 Σ |xⱼ| + Σ weights(g) |x(groups == g)|, with groups numbered from 0.
struct SparseGroups {
  static constexpr bool grouped = true;

  Vector<double> group_sums(Vector<double> v) const {
    Vector<double> sums = zeros_like(weights);
    add_at(sums, groups, v);
    return sums;
  }
  Vector<double> lengths(Vector<double> x) const { return sqrt(group_sums(x * x)); }
  Scalar<double> norm(Vector<double> x) const { return l1 * sum(abs(x)) + dot(weights, lengths(x)); }
  Scalar<bool> vanishes() const { return l1 == 0 && l2 == 0 && all(weights == 0); }
  /// The result is s ρ / (ρ + d), where its group's length ρ is zero or solves |s / (ρ + d)| = 1. Newton's method on
  /// the reciprocal climbs to that root, in one step if a group's steps are equal.
  Vector<double> shrink(Vector<double> z, Vector<double> step) const {
    Vector<double> s = soft_threshold(z, step * l1), d = step * take(weights, groups), rho = pool(abs(s) - d);
    for ([[maybe_unused]] auto i : range(100)) {
      Vector<double> squares = square(ratio(s, rho + d)), total = group_sums(squares);
      rho += take(where(total > 1, total * (sqrt(total) - 1.0) / group_sums(ratio(squares, rho + d)), 0.0), groups);
      break_if(!any(total > 1.0 + 1e-8));
    }
    return s * ratio(rho, rho + d);
  }
  Scalar<double> squared_excess(Vector<double> v) const {
    return sum(square(maximum(lengths(soft_threshold(v, l1)) - weights, 0.0)));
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
