#pragma once

#include "sdlc/solvers/preconditioners.h"

namespace sdlc::solvers {

/// BiCGStab (van der Vorst), for any square A, preconditioned on the right. An iteration takes two products.
template <ArrayLike B, class Field = array_of<B>, Operator<Field> Op, Operator<Field> Pre = std::identity>
Solution<Field> bicgstab(const Op &A, const B &b, const KrylovOptions<Field> &options = {}, const Pre &M = {}) {
  using T = Field::value_type;
  return restarted(A, Field(b), options, Needs::nothing, [&](const Field &shadow, Cycle &cycle) {
    Field x = zeros_like(shadow), r = shadow, p = r;
    Scalar<T> rho = inner_product(shadow, r), rr = rho, omega = 1;
    for (auto k : range(cycle.budget)) {
      cycle.check(sqrt(rr));
      const Field y = product(M, p), v = product(A, y);
      const Scalar<T> alpha = rho / inner_product(shadow, v);
      // A step that long would wipe out every digit of r.
      cycle.stop_if(rho == 0 || omega == 0 || !(abs(alpha) * length(v) * kRounding<T> < sqrt(rr)), status::breakdown);

      const Field s = r - alpha * v, z = product(M, s), t = product(A, z);
      const Scalar<T> tt = inner_product(t, t);
      omega = where(tt > 0, inner_product(t, s) / tt, 0);
      x += alpha * y + omega * z;
      r = s - omega * t;
      const Scalar<T> next = inner_product(shadow, r);
      p = r + where(omega == 0, 0, (next / rho) * (alpha / omega)) * (p - omega * v);
      rr = inner_product(r, r);
      rho = next;
      cycle.steps += 1;
    }
    return x;
  });
}

} // namespace sdlc::solvers
