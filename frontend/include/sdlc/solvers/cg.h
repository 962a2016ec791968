#pragma once

#include "sdlc/solvers/preconditioners.h"

namespace sdlc::solvers {

/// Conjugate gradients (Hestenes and Stiefel), for A and M that are symmetric and positive definite.
template <ArrayLike B, class Field = array_of<B>, Operator<Field> Op, Operator<Field> Pre = std::identity>
Solution<Field> cg(const Op &A, const B &b, const KrylovOptions<Field> &options = {}, const Pre &M = {}) {
  using T = Field::value_type;
  return restarted(A, Field(b), options, Needs::symmetry, [&](Field r, Cycle &cycle) {
    Field x = zeros_like(r), p = product(M, r);
    Scalar<T> rr = inner_product(r, r), rz = inner_product(r, p);
    Scalar<double> pp = rz, largest = 0; // ‖p‖² in M's norm, and the largest curvature so far
    for (auto k : range(cycle.budget)) {
      cycle.check(sqrt(rr));
      const Field Ap = product(A, p);
      const Scalar<T> pAp = inner_product(p, Ap);
      const Scalar<double> curvature = pAp / pp, noise = kRounding<T> * largest;
      cycle.stop_if(curvature <= noise || rz <= 0,
                    where(curvature < -64 * noise || rz <= 0, status::indefinite, status::singular));
      largest = maximum(largest, curvature);

      const Scalar<T> alpha = rz / pAp;
      x += alpha * p;
      r -= alpha * Ap;
      const Field z = product(M, r);
      const Scalar<T> next = inner_product(r, z), beta = next / rz;
      p = z + beta * p;
      pp = next + beta * beta * pp;
      rr = inner_product(r, r);
      rz = next;
      cycle.steps += 1;
    }
    return x;
  });
}

} // namespace sdlc::solvers
