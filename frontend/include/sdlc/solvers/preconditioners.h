#pragma once

// Operators made from others. Each is a function from an array to an array, as a user's own preconditioner is.

#include "sdlc/solvers/krylov.h"

namespace sdlc::solvers {

/// A - shift I.
template <class Op, ScalarLike Shift> auto shifted(const Op &A, const Shift &shift) {
  return [A, by = array_of<Shift>(shift)]<ArrayLike X>(const X &x) {
    return array_of<X>(product(A, x) - astype<typename X::value_type>(by) * x);
  };
}

/// Divides by a diagonal, except where that is zero.
template <ArrayLike D> auto jacobi(const D &diagonal) {
  using Field = array_of<D>;
  return [inverse = Field(1 / where(diagonal == 0, 1, diagonal))](const Field &r) { return Field(inverse * r); };
}

/// Five steps of Chebyshev's iteration on D⁻¹A, for the eigenvalues from its largest down to 1/30 of that.
///
/// The steps leave the residual R(λ), where R has odd degree and R(0) = 1. So (1 - R(λ)) / λ is positive for every real
/// λ, and with a symmetric A and a positive D the preconditioner is positive definite even if the estimate is too low.
template <class Op, ArrayLike D> auto chebyshev(const Op &A, const D &diagonal) {
  using Field = array_of<D>;
  using T = Field::value_type;
  const auto scaled = jacobi(diagonal);
  Random rng(0);
  Field v = rng.standard_normal<T>(diagonal.shape());
  Scalar<T> largest = length(v);
  for (auto step : range(12)) {
    v = scaled(product(A, v)) / where(largest > 0, largest, 1);
    largest = length(v);
  }
  return [A, scaled, high = Scalar<T>(where(largest > 0, 1.15 * largest, 1))](const Field &r) {
    constexpr double kLow = 1.0 / 30, kCentre = (1 + kLow) / 2, kHalf = (1 - kLow) / 2;
    double rho = kHalf / kCentre;
    Field change = scaled(r) * (1 / (kCentre * high)), z = change;
    for (int step = 1; step < 5; ++step) {
      const double next = 1 / (2 * kCentre / kHalf - rho);
      change = next * rho * change + (2 * next / kHalf / high) * scaled(r - product(A, z));
      z += change;
      rho = next;
    }
    return z;
  };
}

/// Calls `method(operator, preconditioner)` for the system (A - shift I) x = b, with "none", "jacobi" or "chebyshev".
/// A method that needs symmetry also needs a positive definite preconditioner.
template <StoredMatrix Data, class T, class Method>
Solution<Vector<T>> solve_stored(const Data &A, const Vector<T> &b, const std::optional<Scalar<T>> &shift,
                                 const std::string &preconditioner, Needs needs, Method method) {
  require(A.shape(0) == A.shape(1), "A is {} x {}, but must be square; for least squares, use lsqr", A.shape(0),
          A.shape(1));
  require(A.shape(0) == b.size(), "A has {} rows but b has {} elements; they must be equal", A.shape(0), b.size());
  using Function = std::function<Vector<T>(const Vector<T> &)>;
  Function times = [&](const Vector<T> &x) { return matmul(A, x); };
  if (shift)
    times = shifted(A, *shift);
  if (preconditioner == "none")
    return method(times, std::identity());
  Vector<T> d = diagonal(A);
  if (shift)
    d -= *shift;
  if (needs == Needs::symmetry)
    d = abs(d);
  return method(times, preconditioner == "jacobi" ? Function(jacobi(d)) : Function(chebyshev(times, d)));
}

} // namespace sdlc::solvers
