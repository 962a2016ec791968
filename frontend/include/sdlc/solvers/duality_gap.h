#pragma once

// The problem of minimising |A x - b|² / 2 + penalty(x), and the bound that says when a point solves it.

#include "sdlc/solvers/gram.h"
#include "sdlc/solvers/penalties.h"

namespace sdlc::solvers {

struct Stopping {
  /// With a `tol` of 0, only a NaN ends the iteration early.
  Scalar<bool> reached(Scalar<double> gap) const { return (tol > 0 && gap <= tol) || !isfinite(gap); }
  Index status(Scalar<double> gap, Index iterations) const {
    Index unfinished = where(iterations < maxit, status::stagnated, status::iteration_limit);
    return where(isfinite(gap), where(gap <= tol, status::converged, unfinished), status::not_finite);
  }

  Scalar<double> tol = 1e-10;
  Index maxit = 100000;
};

/// Coefficients, with the duality gap over the objective.
template <class X> struct Fit {
  X x;
  Index iterations;
  Scalar<double> gap;
  Index status;
};

/// A point x, with Aᵀr and |r|² for its residual r = b - A x.
struct Point {
  Vector<double> x, correlation;
  Scalar<double> misfit;
};

/// All arithmetic is in double, whatever A holds: products take no longer, and the gap is then as good for float data.
template <class Op, class Penalty> struct Regression {
  Vector<double> residual(Vector<double> x) const { return b - product(A, x); }
  Point at(Vector<double> x) const {
    Vector<double> r = residual(x);
    return {x, transposed_product(A, r), dot(r, r)};
  }
  Scalar<double> objective(const Point &p) const {
    return p.misfit / 2.0 + penalty.norm(p.x) + penalty.l2 / 2.0 * dot(p.x, p.x);
  }
  /// Steps are divided by these, which makes the lengths of the columns not matter.
  Vector<double> scales() const { return where(squares > 0, squares, 1.0); }

  /// A bound on (objective - its minimum) / objective. The dual point is r, or r scaled until it is feasible. What
  /// rounding alone can put into Aᵀr is left out. With no penalty there is no dual point, and this is the largest
  /// |aⱼᵀr| / (|aⱼ| |b|).
  Scalar<double> gap(const Point &p) const {
    Vector<double> lengths = sqrt(squares);
    Vector<double> noise = 16.0 * kRounding<double> * (b_norm + sqrt(dot(squares, p.x * p.x))) * lengths;
    Vector<double> v = soft_threshold(p.correlation, noise);
    Scalar<double> total = objective(p), slack = total - p.misfit / 2.0 - dot(abs(p.x), noise);
    Scalar<double> xv = dot(p.x, p.correlation), s = 1.0 / max(maximum(penalty.dual_norms(v), 1.0));
    Scalar<double> scaled = square(1.0 - s) * p.misfit / 2.0 + slack - s * xv;
    Scalar<double> unscaled = slack - xv + ratio(penalty.squared_excess(v), 2.0 * penalty.l2);
    return where(penalty.vanishes(), max(ratio(abs(v), lengths * b_norm)),
                 ratio(maximum(minimum(scaled, unscaled), 0.0), total));
  }

  /// The problem in some of the coordinates, with the others at zero.
  Regression subset(Vector<int64_t> J) const { return {take(A, J, 1), b, penalty.subset(J), take(squares, J), b_norm}; }

  Op A;
  Vector<double> b;
  Penalty penalty;
  Vector<double> squares; ///< Of the columns' lengths; for an operator, one estimate for all.
  Scalar<double> b_norm;
};

template <class Op> void require_rows(const Op &A, Index targets) {
  require(targets == A.shape(0), "b has {} elements, but A has {} rows; give one for each row", targets, A.shape(0));
  require(A.shape(0) > 0 && A.shape(1) > 0, "A is {} x {}; it needs a row and a column", A.shape(0), A.shape(1));
}

inline void require_settings(Scalar<double> lambda, const Stopping &stop) {
  require(lambda >= 0 && isfinite(lambda), "lambda is {}; it must be finite, and 0 or more", lambda);
  require(stop.tol >= 0 && stop.maxit >= 0, "tol is {} and maxit is {}; both must be 0 or more", stop.tol, stop.maxit);
}

template <class Op, class Penalty> Regression<Op, Penalty> regression(const Op &A, Vector<double> b, Penalty penalty) {
  if constexpr (StoredMatrix<Op>) {
    return {A, b, penalty, column_squares(A), linalg::norm(b)};
  } else {
    Scalar<double> gain = ratio(sum(square(transposed_product(A, b))), dot(b, b));
    return {A, b, penalty, full(A.shape(1), gain), linalg::norm(b)};
  }
}

} // namespace sdlc::solvers
