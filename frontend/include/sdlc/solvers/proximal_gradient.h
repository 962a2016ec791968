#pragma once

#include "sdlc/solvers/duality_gap.h"

namespace sdlc::solvers {

/// Accelerated proximal gradient steps (FISTA) from `point`, with one product by A and one by Aᵀ each. The step follows
/// the curvature that is met, and the momentum restarts when it points uphill. Returns the number of steps.
template <class Problem>
Index proximal_gradient(const Problem &problem, Point &point, Scalar<double> &gap, const Stopping &stop,
                        bool reports = true) {
  Vector<double> scales = problem.scales(), y = point.x, correlation = point.correlation;
  Scalar<double> lipschitz = 1.0, t = 1.0;
  Index steps = 0;
  for ([[maybe_unused]] auto i : range(stop.maxit)) {
    if (reports)
      progress(steps, "duality gap", gap);
    break_if(stop.reached(gap));
    Vector<double> step = 1.0 / (lipschitz * scales);
    Point next = problem.at(prox(problem.penalty, y + step * correlation, step));
    Vector<double> move = next.x - y;
    Scalar<double> curvature = ratio(dot(correlation - next.correlation, move), dot(scales, move * move));
    if_then(
        curvature > lipschitz, [&] { lipschitz = maximum(curvature, 1.5 * lipschitz); },
        [&] {
          t = where(dot(scales * move, next.x - point.x) < 0, 1.0, t);
          Scalar<double> next_t = (1.0 + sqrt(1.0 + 4.0 * t * t)) / 2.0, momentum = (t - 1.0) / next_t;
          y = next.x + momentum * (next.x - point.x);
          correlation = next.correlation + momentum * (next.correlation - point.correlation);
          t = next_t;
          lipschitz = maximum(0.9 * lipschitz, 1e-6);
          point = next;
          gap = problem.gap(point);
        });
    steps += 1;
  }
  return steps;
}

} // namespace sdlc::solvers
