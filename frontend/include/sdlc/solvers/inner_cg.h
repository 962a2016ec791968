#pragma once

#include "sdlc/solvers/common.h"

namespace sdlc::solvers {

/// Conjugate gradients from zero for H d = r, inside a method that checks the result itself. It stops once
/// `done(residual, residual · preconditioned residual)` holds, and adds its steps to `count`.
template <class X, class Apply, class Precondition, class Done>
X inner_cg(const Apply &H, const Precondition &precondition, X r, const Done &done, Index maxit, Index &count) {
  X d = zeros_like(r), p = d;
  Scalar<double> last = 1.0;
  for ([[maybe_unused]] auto i : range(maxit)) {
    X z = precondition(r);
    Scalar<double> rho = sum(r * z);
    break_if(!(rho > 0) || done(r, rho));
    p = z + (rho / last) * p;
    X Hp = H(p);
    Scalar<double> curvature = sum(p * Hp), alpha = where(curvature > 0, rho / curvature, 0.0);
    d += alpha * p;
    r -= alpha * Hp;
    last = rho;
    count += 1;
    break_if(alpha == 0);
  }
  return d;
}

} // namespace sdlc::solvers
