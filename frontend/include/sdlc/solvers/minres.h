#pragma once

#include "sdlc/solvers/preconditioners.h"

namespace sdlc::solvers {

/// MINRES (Paige and Saunders), for a symmetric A and a symmetric positive definite M.
///
/// Lanczos vectors v make A tridiagonal, rotations (c, s) make that triangular, and x moves along the columns w of
/// V R⁻¹. Here v and z = M v are kept before their division by beta.
template <ArrayLike B, class Field = array_of<B>, Operator<Field> Op, Operator<Field> Pre = std::identity>
Solution<Field> minres(const Op &A, const B &b, const KrylovOptions<Field> &options = {}, const Pre &M = {}) {
  using T = Field::value_type;
  constexpr bool kPreconditioned = !std::is_same_v<Pre, std::identity>;
  return restarted(A, Field(b), options, Needs::symmetry, [&](Field r, Cycle &cycle) {
    Field x = zeros_like(r), w = x, wOld = x, vOld = x, v = r, z = product(M, v);
    Scalar<T> beta2 = inner_product(v, z), beta = sqrt(beta2), betaOld = 1, eta = beta, residual = 1;
    Scalar<T> c = 1, cOld = 1, s = 0, sOld = 0, above = 0;
    Scalar<double> largest = 0, ww = 0, wwMixed = 0, wwOld = 0; // Estimates ‖A‖; the products of w and wOld
    for (auto k : range(cycle.budget)) {
      cycle.stop_if(beta2 < 0, status::indefinite);
      cycle.check(residual);
      const Field q = (kPreconditioned ? z : v) * (1 / beta);
      Field u = product(A, kPreconditioned ? z : v) * (1 / beta) - (beta / betaOld) * vOld;
      const Scalar<T> alpha = inner_product(q, u);
      u -= (alpha / beta) * v;
      vOld = v;
      v = u;
      z = product(M, v);
      betaOld = beta;
      beta2 = inner_product(v, z);
      beta = sqrt(maximum(beta2, 0));

      const Scalar<T> delta = c * alpha - cOld * s * above, rho1 = hypot(delta, beta);
      const Scalar<T> rho2 = s * alpha + cOld * c * above, rho3 = sOld * above;
      // ‖w‖ cannot exceed ‖A⁻¹‖, and follows from scalars since q is orthogonal to the earlier w.
      const Scalar<double> wwNew = (1 + rho2 * (rho2 * ww + 2 * rho3 * wwMixed) + rho3 * (rho3 * wwOld)) / rho1 / rho1;
      largest = maximum(largest, hypot(alpha, beta));
      cycle.stop_if(rho1 == 0 || sqrt(wwNew) * largest > 0.1 / kRounding<T>, status::singular);
      wwMixed = -(rho2 * ww + rho3 * wwMixed) / rho1;
      wwOld = std::exchange(ww, wwNew);

      cOld = std::exchange(c, delta / rho1);
      sOld = std::exchange(s, beta / rho1);
      wOld = std::exchange(w, (q - rho3 * wOld - rho2 * w) * (1 / rho1));
      x += (c * eta) * w;
      if constexpr (kPreconditioned) { // Then eta is the residual in M's norm, not in the one that tol bounds.
        r = (s * s) * r - (c * eta / rho1) * v;
        residual = length(r);
      } else {
        residual = abs(s * eta);
      }
      eta *= -s;
      above = beta;
      cycle.steps += 1;
    }
    return x;
  });
}

} // namespace sdlc::solvers
