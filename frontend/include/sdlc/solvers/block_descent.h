#pragma once

// Coordinate and block descent. A step reads a few columns of A, so the loop over them has an s-step form.

#include "sdlc/solvers/duality_gap.h"

namespace sdlc::solvers {

/// Coordinates, and which of them count. All blocks have one width, as s-step needs, so shorter ones repeat their last.
struct Block {
  /// The change that a proximal step makes to x(J).
  template <class Penalty>
  Vector<double> change(const Penalty &penalty, Vector<double> x, Vector<double> downhill, Vector<double> step) const {
    return where(counts, prox(penalty.subset(J), where(counts, x + step * downhill, 0.0), step) - x, 0.0);
  }

  Vector<int64_t> J;
  Vector<bool> counts;
};

/// A partition of the coordinates into blocks of whole groups.
struct Blocks {
  Index count() const { return bounds.size() - 1; }
  Block operator()(Index k) const {
    Vector<int64_t> places = bounds(k) + arange(width);
    return {take(order, minimum(places, bounds(k + 1) - 1)), places < bounds(k + 1)};
  }

  Vector<int64_t> order, bounds;
  Index width = max(diff(bounds));
};

template <class Penalty> Blocks blocks_of(const Penalty &penalty, Index n, Index groups_each) {
  if constexpr (Penalty::grouped) {
    Vector<int64_t> starts = cumulative_sum(bincount(penalty.groups), 0, include_initial);
    return {argsort(penalty.groups), append(starts(slice(0, -1, groups_each)), full(1, n))};
  } else {
    return {arange(n), append(arange(0, n, groups_each), full(1, n))};
  }
}

/// Steps that are safe for a whole block at once: Gershgorin's bound on its Gram matrix, with columns of length 1.
template <class Problem> Vector<double> block_steps(const Problem &problem, const Blocks &blocks) {
  Vector<double> lengths = sqrt(problem.squares), bound = problem.squares;
  for (auto k : range(where(blocks.width > 1, blocks.count(), 0))) {
    Vector<int64_t> J = blocks.order(slice(blocks.bounds(k), blocks.bounds(k + 1)));
    bound(J) = lengths(J) * sum(ratio(abs(gram(take(problem.A, J, 1))), lengths(J)), 1);
  }
  return 1.0 / where(bound > 0, bound, 1.0);
}

/// One proximal step on each block, in a random order.
template <class Problem>
void block_pass(const Problem &problem, const Blocks &blocks, Vector<double> steps, Random &rng, Vector<double> &x) {
  Vector<double> r = problem.residual(x);
  Vector<int64_t> picks = rng.permutation(blocks.count());
  for (auto i : range(blocks.count())) {
    Block block = blocks(picks(i));
    auto AJ = astype<double>(take(problem.A, block.J, 1));
    Vector<double> dx = block.change(problem.penalty, x(block.J), matmul(transpose(AJ), r), steps(block.J));
    add_at(x, block.J, dx);
    r -= matmul(AJ, dx);
  }
}

/// Fercoq and Richtárik's accelerated method. Its point is θ² y + z, which is formed only at the end.
template <class Problem>
void accelerated_passes(const Problem &problem, const Blocks &blocks, Vector<double> steps, Random &rng, Index passes,
                        Vector<double> &z) {
  Vector<double> y = zeros_like(z), r = problem.residual(z), Ay = zeros_like(r);
  Scalar<double> count = blocks.count(), theta = 1.0 / count, last = theta;
  for ([[maybe_unused]] auto i : range(passes * blocks.count())) {
    Block block = blocks(rng.integers(0, blocks.count()));
    auto AJ = astype<double>(take(problem.A, block.J, 1));
    Vector<double> downhill = matmul(transpose(AJ), Vector<double>(r - theta * theta * Ay));
    Vector<double> dz = block.change(problem.penalty, z(block.J), downhill, steps(block.J) / (count * theta));
    Vector<double> Adz = matmul(AJ, dz);
    Scalar<double> weight = (1.0 - count * theta) / (theta * theta);
    add_at(z, block.J, dz);
    add_at(y, block.J, -weight * dz);
    r -= Adz;
    Ay -= weight * Adz;
    last = theta;
    theta *= (sqrt(theta * theta + 4.0) - theta) / 2.0;
  }
  z += last * last * y;
}

/// An iteration is one pass over the blocks. The accelerated method restarts after ever more of them, and a plain pass
/// then restores the exact zeros.
template <class Problem>
Fit<Vector<double>> block_descent(const Problem &problem, Index groups_each, bool accelerated, Index seed,
                                  const Stopping &stop) {
  require(groups_each >= 1, "block is {}; it must be 1 or more", groups_each);
  Random rng(seed);
  Blocks blocks = blocks_of(problem.penalty, problem.squares.size(), groups_each);
  Vector<double> steps = block_steps(problem, blocks), x = zeros_like(steps);
  Scalar<double> gap = inf;
  Index passes = 0;
  for ([[maybe_unused]] auto round : range(stop.maxit + 1)) {
    gap = problem.gap(problem.at(x));
    progress(passes, "duality gap", gap);
    break_if(stop.reached(gap) || passes >= stop.maxit);
    if (accelerated) {
      Index length = minimum(8 + floor_divide(passes, 4), stop.maxit - passes - 1);
      accelerated_passes(problem, blocks, steps, rng, length, x);
      passes += length;
    }
    block_pass(problem, blocks, steps, rng, x);
    passes += 1;
  }
  return {x, passes, gap, stop.status(gap, passes)};
}

} // namespace sdlc::solvers
