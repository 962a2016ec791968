#pragma once

#include "sdlc/solvers/krylov.h"

namespace sdlc::solvers {

template <class T> struct LeastSquaresOptions {
  Scalar<double> damp = 0;
  Scalar<double> tol = KrylovOptions<Vector<T>>().tol;
  Index maxit = KrylovOptions<Vector<T>>().maxit;
};

template <class T> struct LeastSquaresSolution {
  Vector<T> x;
  Index iterations;
  Scalar<double> residual;   ///< ‖b - A x‖ / ‖b‖
  Scalar<double> optimality; ///< ‖Āᵀr̄‖ / (‖Ā‖ ‖r̄‖) for Ā = [A; damp I], and the residual r̄ of that system
  Index status;
};

/// LSQR (Paige and Saunders): the x of least norm that minimises ‖A x - b‖² + damp² ‖x‖².
///
/// It has converged if r̄ or the optimality meets `tol`. Once the recurrence's own estimate does, the true Āᵀr̄ is
/// allowed what rounding x and b adds to it. A square system without damping must meet `tol` with its residual.
template <class Op, ArrayLike B, class T = B::value_type>
LeastSquaresSolution<T> lsqr(const Op &A, const B &b, const LeastSquaresOptions<T> &options = {}) {
  const auto &[damp, tol, maxit] = options;
  require(tol >= 0 && maxit >= 0 && damp >= 0, "tol is {}, maxit is {} and damp is {}; none can be negative", tol,
          maxit, damp);
  require(A.shape(0) == b.size(), "A has {} rows but b has {} elements; they must be equal", A.shape(0), b.size());
  require(A.shape(0) > 0 && A.shape(1) > 0, "A is {} x {}, and so has no elements", A.shape(0), A.shape(1));
  const Scalar<bool> isSquare = A.shape(0) == A.shape(1) && damp == 0;
  const auto inverse = [](const Scalar<double> &x) { return astype<T>(where(x == 0, 0, 1 / x)); };

  // The bidiagonalization's vectors are kept before their division by beta and alpha, and b has length 1.
  const Scalar<double> size = careful_length(b);
  Vector<T> u = astype<T>(b / where(size == 0, 1, size)), v = transposed_product(A, u);
  Scalar<double> beta = 1, alpha = length(v), rhoBar = alpha, phiBar = 1, damped = 0, left = 1, gradient = alpha;
  Scalar<double> norm = hypot(alpha, damp); // Grows to within a factor of 2 of ‖Ā‖
  Vector<T> w = v * inverse(alpha), x = zeros_like(v);
  // The estimates drift from the true values, so they aim a little lower.
  const Scalar<double> target = maximum(0.9 * tol, kRounding<T> / 8), flat = where(isSquare, kRounding<T> / 8, target);
  Index iterations = 0;
  for (auto k : range(maxit)) {
    progress(k, "residual", left);
    progress(k, "optimality", gradient / (norm * left));
    break_if(!(left > target && gradient > flat * norm * left));
    u = product(A, v) * inverse(alpha) - (astype<T>(alpha) * inverse(beta)) * u;
    const Vector<T> back = transposed_product(A, u);
    beta = length(u);
    v = back * inverse(beta) - (astype<T>(beta) * inverse(alpha)) * v;
    norm = maximum(norm, hypot(hypot(alpha, beta), damp));
    alpha = length(v);

    // One rotation removes damp, and one beta.
    const Scalar<double> rhoHat = hypot(rhoBar, damp), phiHat = phiBar * rhoBar / rhoHat;
    damped = hypot(damped, phiBar * damp / rhoHat);
    const Scalar<double> rho = hypot(rhoHat, beta), c = rhoHat / rho, s = beta / rho;
    x += astype<T>(c * phiHat / rho) * w;
    w = v * inverse(alpha) - astype<T>(s * alpha / rho) * w;
    rhoBar = -c * alpha;
    phiBar = s * phiHat;
    left = hypot(phiBar, damped);
    gradient = abs(phiBar * rhoBar);
    iterations += 1;
  }

  x = astype<T>(size * x);
  const Vector<T> r = b - product(A, x);
  const Scalar<double> rLength = careful_length(r), xLength = careful_length(x), whole = hypot(rLength, damp * xLength);
  const Scalar<double> slope = careful_length(transposed_product(A, r) - damp * damp * x);
  const Scalar<double> rounding = kRounding<T> * (4 + sqrt(astype<double>(iterations))) * (norm * xLength + size);
  const Scalar<bool> isOptimal = slope <= norm * (tol * whole + where(gradient <= flat * norm * left, rounding, 0));
  Index code = where(iterations >= maxit, status::iteration_limit, status::stagnated);
  code = where(isOptimal && !isSquare, status::converged, code);
  code = where(isSquare && iterations < maxit && left > target, status::singular, code);
  code = where(whole <= tol * size, status::converged, code);
  return {x, iterations, rLength / where(size == 0, 1, size), where(slope == 0, 0, slope / norm / whole),
          where(isfinite(whole) && isfinite(slope), code, status::not_finite)};
}

} // namespace sdlc::solvers
