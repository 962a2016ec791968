#pragma once

// Nonnegative matrix factorization: the W, H >= 0 of rank k that make |A - W H| small, in the Frobenius norm.

#include "sdlc/solvers/common.h"

#include <limits>

namespace sdlc::solvers {

struct NmfOptions {
  Scalar<double> tol = 1e-4; ///< Bounds the gain of five steps, over the error plus |A| / 100.
  Index maxit = 10000;
  Index seed = 0;
};

template <class T> struct Nmf {
  Matrix<T> W, H;
  Index iterations;
  Scalar<double> residual; ///< |A - W H| / |A|, if that exceeds the square root of T's epsilon.
  Index status;
};

namespace detail {

template <class T> Scalar<double> inner(const Matrix<T> &X, const Matrix<T> &Y) {
  return sum(astype<double>(X) * astype<double>(Y));
}

/// Checks the arguments, and returns |A|^2.
template <class Data> Scalar<double> check_nmf(const Data &A, const Index &k, const NmfOptions &options) {
  const auto [m, n] = A.shape();
  require(k >= 1 && k <= minimum(m, n), "k is {}, but it must be from 1 to {}, as A is {} x {}", k, minimum(m, n), m,
          n);
  require(options.tol >= 0 && options.maxit >= 0, "tol and maxit must not be negative");
  const Scalar<double> least = min(A), squares = sum(square(astype<double>(A)));
  require(squares <= std::numeric_limits<typename Data::value_type>::max(),
          "A has a NaN or an infinity, or elements too large to square");
  require(least >= 0, "A has the negative element {}, but nmf needs none below 0", least);
  return squares;
}

/// |A - W H| / |A|, from G = W^T W and P = W^T A.
template <class T>
Scalar<double> nmf_error(const Scalar<double> &squares, const Matrix<T> &G, const Matrix<T> &P, const Matrix<T> &H) {
  const Scalar<double> rest = squares + inner<T>(matmul(G, H) - 2 * P, H);
  return where(squares > 0, sqrt(maximum(rest, 0) / squares), 0);
}

} // namespace detail

/// Improves H >= 0 in |A - W H|, given G = W^T W and P = W^T A, by solving for one row at a time.
template <class T> Matrix<T> hals(Matrix<T> H, const Matrix<T> &G, const Matrix<T> &P, const Index &sweeps) {
  for (auto step : range(sweeps * G.shape(0))) {
    auto j = step % G.shape(0);
    auto rate = where(G(j, j) > std::numeric_limits<T>::min(), 1 / G(j, j), 0);
    H(j) = maximum(H(j) + rate * (P(j) - matmul(G(j), H)), 0);
  }
  return H;
}

/// Hierarchical alternating least squares with momentum, from the start that is known as NNDSVD. The rows of H have
/// length 1, or are zero.
template <StoredMatrix Data, class T = typename Data::value_type>
Nmf<T> nmf(const Data &A, const Index &k, const NmfOptions &options = {}) {
  const auto [m, n] = A.shape();
  const Scalar<double> squares = detail::check_nmf(A, k, options);
  const auto lengths = [](const Matrix<T> &X) { return sqrt(sum(X * X, 1, keepdims)); };

  // A is near L^T R, where the rows of R are its leading right singular vectors, by randomized subspace iteration.
  Random rng(options.seed);
  Matrix<T> Z = rng.random<T>(n, minimum(k + 10, n)) - 0.5, X = Z;
  for (auto pass : range(5)) {
    X = linalg::qr(Z).Q;
    Z = matmul(transpose(A), matmul(A, X));
  }
  const Matrix<T> turn = flip(linalg::eigh(matmul(transpose(X), Z)).eigenvectors, 1)(slice(), slice(0, k));
  const Matrix<T> R = transpose(matmul(X, turn)), L = transpose(matmul(A, transpose(R)));

  // Each term starts as the larger of the positive and the negative part of a term of that product.
  const auto weight = [&](T sign) { return lengths(maximum(sign * L, 0)) * lengths(maximum(sign * R, 0)); };
  const auto signs = where(weight(1) >= weight(-1), T{1}, -ones<T>(k, 1));
  Matrix<T> Wt = maximum(signs * L, 0), H = maximum(signs * R, 0), Wt_before = Wt, H_before = H;

  // Where A is much larger than L and R, the steps first converge on those, and then need few passes over A.
  Scalar<bool> sketched = count_nonzero(A) > 4 * k * (m + n), converged = false;
  Scalar<double> error = inf, earlier = inf, run = 0.0;
  Index iterations = 0;
  for (auto step : range(maximum(options.maxit, 1))) {
    const Scalar<bool> ends = step + 2 >= options.maxit;
    const Scalar<bool> switches = sketched && (converged || ends);
    sketched = sketched && !switches;
    error = where(switches, inf, error);
    earlier = where(switches, inf, earlier);
    const auto momentum = astype<T>(run / (run + 3));
    Matrix<T> H_next = maximum(H + momentum * (H - H_before), 0), P = H_next;
    Matrix<T> Wt_next = maximum(Wt + momentum * (Wt - Wt_before), 0);
    if_then(
        sketched, [&] { P = matmul(matmul(H_next, transpose(R)), L); },
        [&] { P = transpose(matmul(A, transpose(H_next))); });
    Wt_next = hals(Wt_next, matmul(H_next, transpose(H_next)), P, 2);
    if_then(
        sketched, [&] { P = matmul(matmul(Wt_next, transpose(L)), R); },
        [&] { P = transpose(matmul(transpose(A), transpose(Wt_next))); });
    const Matrix<T> G = matmul(Wt_next, transpose(Wt_next));
    H_next = hals(H_next, G, P, 2);

    // A step that overshoots is dropped, with the momentum.
    const Scalar<double> error_next = detail::nmf_error(squares, G, P, H_next);
    Wt_before = Wt;
    H_before = H;
    if_then(error_next <= error, [&] {
      Wt = Wt_next;
      H = H_next;
    });
    run = where(error_next <= error, run + 1, 0);
    error = minimum(error, error_next);
    iterations += 1;
    progress(iterations, "relative error", error);
    converged = step % 5 == 4 && earlier - error < options.tol * (error + 0.01);
    earlier = where(step % 5 == 4, error, earlier);
    break_if(converged && !sketched);
  }
  const Matrix<T> scale = lengths(H);
  return {transpose(Wt * scale), where(scale > 0, H / scale, 0), iterations, error,
          where(converged, Index(status::converged), status::iteration_limit)};
}

/// The R of A = Q R, from one pass over the rows.
template <class T> Matrix<T> triangular_factor(const Matrix<T> &A) { return linalg::qr(A).R; }
template <class T> Matrix<T> triangular_factor(const Sparse<T> &A) {
  const Index height = 4 * A.shape(1) + 1024;
  Matrix<T> R = zeros<T>(0, A.shape(1));
  for (auto top : range(0, A.shape(0), height))
    R = linalg::qr(concat({R, to_dense(A(slice(top, top + height)))})).R;
  return R;
}

template <class T> struct SeparableNmf {
  Nmf<T> factors;
  Vector<int64_t> columns; ///< W is these columns of A.
};

/// XRay, for tall data whose columns lie near the cone of k of them. The triangular factor of A has the same geometry,
/// so all the search is done there. Each step takes the column that leans furthest towards the largest residual.
template <StoredMatrix Data, class T = typename Data::value_type>
SeparableNmf<T> nmf_xray(const Data &A, const Index &k, const NmfOptions &options = {}) {
  const Scalar<double> squares = detail::check_nmf(A, k, options);
  const Matrix<T> R = triangular_factor(A);
  const Vector<T> masses = matmul(sum(R, 1), R); // Positive, except for a column of zeros.
  Vector<int64_t> columns = zeros<int64_t>(0);
  Vector<bool> taken = zeros<bool>(R.shape(1));
  Matrix<T> H = zeros<T>(0, R.shape(1)), rest = R;
  Scalar<double> error = 1.0;
  Scalar<bool> converged = false;
  Index iterations = 0;
  for (auto found : range(k)) {
    const Vector<T> worst = rest(slice(), argmax(sum(rest * rest, 0)));
    const Vector<bool> isZero = sum(R * R, 0) == 0;
    const Index next =
        argmax(where(taken, -inf, where(isZero, std::numeric_limits<T>::lowest(), matmul(worst, R) / masses)));
    columns = concat({columns, expand_dims(next, 0)});
    taken(next) = true;

    // Nonnegative least squares, from the unconstrained solution, which is right if the data is separable.
    const Matrix<T> C = take(R, columns, 1), G = matmul(transpose(C), C), P = matmul(transpose(C), R);
    H = maximum(linalg::lstsq(C, R).x, 0);
    error = inf;
    for (auto round : range(maximum(options.maxit, 1))) {
      H = hals(H, G, P, 5);
      rest = R - matmul(C, H);
      const Scalar<double> earlier = error;
      error = where(squares > 0, sqrt(detail::inner(rest, rest) / squares), 0);
      iterations += 1;
      converged = earlier - error < options.tol * (error + 0.01);
      break_if(converged);
    }
    progress(found + 1, "relative error", error);
  }
  const Index code = where(converged, Index(status::converged), status::iteration_limit);
  return {{to_dense(take(A, columns, 1)), H, iterations, error, code}, columns};
}

} // namespace sdlc::solvers
