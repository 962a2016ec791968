#pragma once

// The largest eigenvalues of a symmetric operator, by the block Lanczos method with thick restarts.

#include "sdlc/solvers/krylov.h"

namespace sdlc::solvers {

/// Orthonormal columns that span the part of W outside the orthonormal columns of V. Where that part has too low a
/// rank, random directions fill in.
template <class T> Matrix<T> orthonormalize(Matrix<T> W, const Matrix<T> &V, Random &rng) {
  for (auto pass : range(5)) {
    auto overlap = matmul(transpose(W), V);
    auto [Q, R] = linalg::qr(Matrix<T>(W - matmul(V, transpose(overlap))));
    W = Q;
    // A column that kept much of its length is orthogonal to working precision.
    auto kept = diagonal(R), length = sqrt(sum(R * R, 0) + sum(overlap * overlap, 1));
    break_if(all(kept > 0.25 * length));
    W = where(kept > kRounding<T> * length, Q, rng.random<T>(Q.shape()) - 0.5);
  }
  return W;
}

/// Flips each column so that its largest element is positive. The first within 0.1% of the largest stands for it.
template <class T> Vector<T> column_signs(const Matrix<T> &V) {
  auto rows = expand_dims(arange(V.shape(0)), 1);
  auto first = min(where(abs(V) >= 0.999 * max(abs(V), 0), rows, V.shape(0)), 0);
  return where(sum(where(rows == first, V, 0), 0) < 0, T{-1}, ones<T>(V.shape(1)));
}

/// So many columns fill a vector register, and cost little more than one does.
template <class T> constexpr int64_t kNarrowBlock = 32 / sizeof(T);

struct LanczosOptions {
  Scalar<double> tol = 1e-6; ///< Bounds |M v - value v| / value for each pair.
  Index maxit = 10000;       ///< Products with a block.
  Index block = 4;
  Scalar<double> floor = 0.0; ///< A residual that is small enough for any value.
  Index cost = 0;             ///< Multiplications in the product with one column. It sets how often to test.
};

template <class T> struct Eigenpairs {
  Vector<T> values;
  Matrix<T> vectors;
  Index iterations;
  Scalar<bool> converged;
};

/// The k largest eigenpairs of M in the complement of the orthonormal columns of `known`. It may miss the copies of an
/// eigenvalue beyond the size of a block.
template <class T, Operator<Matrix<T>> Op>
Eigenpairs<T> block_lanczos(const Op &M, const Matrix<T> &known, const Index &k, const LanczosOptions &options,
                            Random &rng) {
  const auto [n, first] = known.shape();
  const Index room = n - first, wanted = 2 * k + maximum(4 * options.block, 40);
  const Index capacity = where(wanted + options.block > room, room, wanted);
  Matrix<T> V = concat({known, zeros<T>(n, capacity)}, 1); // `known`, then an orthonormal basis of `size` columns
  Matrix<T> H = zeros<T>(capacity, capacity);              // the lower triangle of M in that basis
  Matrix<T> W = rng.random<T>(n, options.block) - 0.5;     // what the last product has outside the basis
  Index size = 0, coupled = 0, effort = 0, iterations = 0;
  Scalar<bool> converged = false;
  for (auto step : range(maximum(options.maxit, k) + 1)) {
    auto X = orthonormalize<T>(W(slice(), slice(0, room - size)), V(slice(), slice(0, first + size)), rng);
    const Index width = X.shape(1);
    const Scalar<bool> full = width == 0 || size + width > capacity, late = step >= options.maxit;
    Scalar<bool> done = false;
    if_then(size >= k && (full || late || effort >= 16.0 * size * size * size), [&] {
      auto [ascending, vectors] = linalg::eigh(Matrix<T>(H(slice(0, size), slice(0, size))));
      Vector<T> theta = flip(ascending);
      Matrix<T> Y = flip(vectors, 1);
      // M V y - theta V y = W times the last block of y.
      auto tails = matmul(matmul(transpose(X), W), Y(slice(size - W.shape(1), size), slice(0, k)));
      auto residuals = sqrt(sum(tails * tails, 0));
      auto sizes = abs(theta(slice(0, k)));
      auto floor = maximum(options.floor, kRounding<T> * abs(theta(0)));
      progress(step, "residual", max(where(residuals > floor, residuals / sizes, 0.0)));
      converged = all(residuals <= maximum(options.tol * sizes, floor));
      done = converged || late;
      effort = 0;
      if_then(done || full, [&] {
        const Index kept = where(done, k, k + floor_divide(capacity - k, 3));
        V(slice(), slice(first, first + kept)) =
            matmul(V(slice(), slice(first, first + size)), Y(slice(), slice(0, kept)));
        H = where(eye<bool>(capacity) && arange(capacity) < kept, take(theta, minimum(arange(capacity), size - 1)), 0);
        size = kept;
        coupled = 0;
      });
    });
    break_if(done);

    V(slice(), slice(first + size, first + size + width)) = X;
    W = product(M, X);
    // But for rounding, M X has parts only along X and the block before; or, after a restart, all that was kept.
    auto near = V(slice(), slice(first + coupled, first + size + width));
    auto row = matmul(transpose(W), near);
    W -= matmul(near, transpose(row));
    H(slice(size, size + width), slice(coupled, size + width)) = row;
    coupled = size;
    size += width;
    effort += (options.cost + n * size) * width;
    iterations += 1;
  }
  return {diagonal(H)(slice(0, k)), V(slice(), slice(first, first + k)), iterations, converged};
}

/// As `block_lanczos`, with every copy of a repeated eigenvalue. If as many are found as a block has columns, there may
/// be more, so the search starts again with twice as many.
template <class T, Operator<Matrix<T>> Op>
Eigenpairs<T> largest_eigenpairs(const Op &M, const Matrix<T> &known, const Index &k, LanczosOptions options,
                                 Random &rng) {
  Eigenpairs<T> found{zeros<T>(k), zeros<T>(known.shape(0), 0), 0, false};
  Index iterations = 0;
  for (auto attempt : range(64)) {
    found = block_lanczos(M, known, k, options, rng);
    iterations += found.iterations;
    auto upper = found.values(slice(0, maximum(k - options.block, 0)));
    auto lower = found.values(slice(options.block - 1, k - 1));
    auto blur = maximum(options.tol * abs(upper), maximum(options.floor, 10 * kRounding<T> * abs(found.values(0))));
    break_if(!found.converged || !any(upper - lower <= 10 * blur && upper - found.values(k - 1) > blur));
    options.maxit -= found.iterations;
    options.block *= 2;
  }
  found.iterations = iterations;
  return found;
}

} // namespace sdlc::solvers
