#pragma once

// The truncated SVD and principal components. Only the shorter side of A has a Lanczos basis, so the memory beside A is
// about twice that of the factors.

#include "sdlc/solvers/lanczos.h"

namespace sdlc::solvers {

struct SvdOptions {
  Scalar<double> tol = 1e-6; ///< Bounds the relative error of each singular value.
  Index maxit = 10000;
  /// "lanczos" has narrow blocks, for the least arithmetic. "randomized" is randomized block Krylov iteration,
  /// with k + 10, for the fewest passes over A.
  std::string method = "lanczos";
  Index seed = 0;
};

template <class T> struct TruncatedSvd {
  Matrix<T> U;
  Vector<T> S;
  Matrix<T> Vt;
  Index iterations;
  Scalar<double> residual; ///< The largest |A^T u - s v| or |A v - s u|, over the largest singular value.
  Index status;
};

template <class T> struct PrincipalComponents {
  Matrix<T> scores, components;
  Vector<T> variance, mean;
  Index iterations;
  Scalar<double> residual;
  Index status;
};

namespace detail {

/// B is A, or its transpose if that is the tall one. `cost` counts the multiplications in a product with a vector, and
/// `gram`, unless it is null, forms A^T A from terms that exceed it by `cancelled`.
template <class T, class Op, class Gram>
TruncatedSvd<T> truncated_svd(const Op &A, const Index &k, const SvdOptions &options, const Index &cost, Gram gram,
                              const Scalar<double> &cancelled = 0.0) {
  const Index n = minimum(A.shape(0), A.shape(1));
  const Scalar<bool> tall = A.shape(0) >= A.shape(1);
  require(k >= 1 && k <= n, "k is {}, but it must be from 1 to {}, as A is {} x {}", k, n, A.shape(0), A.shape(1));
  require(options.tol >= 0 && options.maxit >= 0, "tol and maxit must not be negative");
  require(options.method == "lanczos" || options.method == "randomized", "the method must be lanczos or randomized");
  Random rng(options.seed);

  // Squares of a scaled A neither overflow nor vanish.
  const Matrix<T> probe = product(A, rng.random<T>(A.shape(1), 1) - 0.5);
  const Scalar<T> size = max(abs(probe));
  require(isfinite(size), "A has a NaN or an infinity");
  const Scalar<T> scale = where(size >= std::numeric_limits<T>::min(), 1 / size, 1);

  // The right singular vectors are the eigenvectors of B^T B. That matrix is formed once the products with A have cost
  // half as much as forming it, or surely would.
  Matrix<T> V = zeros<T>(n, 0), G = zeros<T>(0, 0);
  const Scalar<bool> formable = tall && size > 1e-12 && size < 1e12 && cancelled <= 1000 * sum(probe * probe);
  Index columns = 0;
  const auto normal = [&](Matrix<T> X) {
    const auto implicit = [&] {
      if_then(
          tall, [&] { X = transposed_product(A, product(A, X * scale)) * scale; },
          [&] { X = product(A, transposed_product(A, X * scale)) * scale; });
    };
    if constexpr (std::is_null_pointer_v<Gram>) {
      implicit();
    } else {
      columns += X.shape(1);
      const Scalar<bool> repaid =
          formable && V.shape(1) == 0 && (n <= 16 * k + 128 || columns > maximum(n / 12, 4 * k + 40));
      if_then(repaid && G.shape(0) == 0, [&] { G = gram() * (scale * scale); });
      if_then(repaid, [&] { X = matmul(G, X); }, implicit);
    }
    return X;
  };

  // Where the values lie so close together that the search is slow, it goes on with a Chebyshev polynomial in B^T B,
  // which is small from 0 to `cut` and spreads the values above.
  Scalar<T> cut = 0;
  Index degree = 1;
  const auto filtered = [&](Matrix<T> X) {
    Matrix<T> before = X;
    for (auto j : range(degree)) {
      const Scalar<T> weight = where(j == 0, T{1}, 2);
      Matrix<T> next = normal(X);
      if_then(degree > 1, [&] { next = weight * (2 / cut * next - X) - (weight - 1) * before; });
      before = X;
      X = next;
    }
    return X;
  };

  // Eigenvalues far below the largest drown in its rounding errors. Those are sought again without it.
  LanczosOptions search{options.tol, options.maxit, options.method == "lanczos" ? Index(kNarrowBlock<T>) : k + 10, 0.0,
                        2 * cost};
  const auto attainable = maximum(options.tol, 1000 * kRounding<T>);
  Index iterations = 0;
  Scalar<bool> converged = false, patient = options.tol == 0;
  for (auto round : range(k + 1)) {
    search.maxit = minimum(options.maxit - iterations, where(patient, options.maxit, 300 + 10 * k));
    auto found = largest_eigenpairs(filtered, V, k - V.shape(1), search, rng);
    iterations += found.iterations;
    converged = found.converged;
    const Scalar<T> top = found.values(0), least = found.values(-1);
    const Scalar<bool> slow = !converged && !patient && iterations < options.maxit;
    const Scalar<bool> last = !converged || degree > 1 || top <= search.floor;
    const Index trusted = count_nonzero(!slow && (last || found.values * attainable >= 4 * kRounding<T> * top));
    V = concat({V, Matrix<T>(found.vectors(slice(), slice(0, trusted)))}, 1);
    break_if(V.shape(1) == k);
    search.floor = maximum(search.floor, 100 * kRounding<T> * kRounding<T> * top);
    patient = patient || slow;
    cut = least - maximum(top - least, 1e-3 * least) / 2;
    degree = where(slow && cut > top / 2, astype<int64_t>(std::acosh(100.0) / acosh(2 * top / cut - 1)), 1);
  }

  // The SVD of B V gives the values without squaring them.
  TruncatedSvd<T> result{zeros<T>(0, k), zeros<T>(k), zeros<T>(k, 0), iterations, 0.0, status::converged};
  const auto finish = [&](auto times_B, auto times_transpose) {
    auto [left, S, turn] = linalg::svd(times_B(V));
    Matrix<T> right = matmul(V, transpose(turn));
    Matrix<T> errors = (times_transpose(left) - right * S) / maximum(S(0), std::numeric_limits<T>::min());
    result.S = S;
    result.residual = sqrt(max(sum(errors * errors, 0)));
    return std::pair{left, right};
  };
  const auto keep = [&](const Matrix<T> &U, const Matrix<T> &right) {
    const Vector<T> signs = column_signs(right);
    result.U = U * signs;
    result.Vt = transpose(right * signs);
  };
  const auto forward = [&](const Matrix<T> &X) { return product(A, X); };
  const auto backward = [&](const Matrix<T> &Y) { return transposed_product(A, Y); };
  if_then(
      tall,
      [&] {
        auto [left, right] = finish(forward, backward);
        keep(left, right);
      },
      [&] {
        auto [left, right] = finish(backward, forward);
        keep(right, left);
      });
  const Scalar<bool> confirmed = result.residual <= maximum(2 * options.tol, std::sqrt(kRounding<T>));
  result.status = where(converged, where(confirmed, status::converged, status::stagnated), status::iteration_limit);
  return result;
}

} // namespace detail

/// The k largest singular values of A, descending, and their vectors. The largest element of each row of Vt is
/// positive.
template <class T> TruncatedSvd<T> tsvd(const Matrix<T> &A, const Index &k, const SvdOptions &options = {}) {
  return detail::truncated_svd<T>(A, k, options, A.size(), [&] { return matmul(transpose(A), A); });
}
template <class T> TruncatedSvd<T> tsvd(const Sparse<T> &A, const Index &k, const SvdOptions &options = {}) {
  return detail::truncated_svd<T>(A, k, options, 2 * A.nnz(), nullptr);
}
/// Both functions of the operator take a Matrix<T>.
template <class T = double, class Forward, class Adjoint>
TruncatedSvd<T> tsvd(const LinearOperator<Forward, Adjoint> &A, const Index &k, const SvdOptions &options = {}) {
  return detail::truncated_svd<T>(A, k, options, 10 * (A.rows + A.columns), nullptr);
}

/// The rows of A are samples. A is never centred in memory, so a sparse one stays sparse.
template <StoredMatrix Data, class T = typename Data::value_type>
PrincipalComponents<T> pca(const Data &A, const Index &k, const SvdOptions &options = {}) {
  const auto [m, n] = A.shape();
  require(m >= 2, "A has {} rows, but a variance needs at least 2", m);
  const Vector<T> centre = mean(A, 0);
  const LinearOperator centred{[&](const Matrix<T> &X) { return matmul(A, X) - matmul(centre, X); },
                               [&](const Matrix<T> &Y) { return matmul(transpose(A), Y) - outer(centre, sum(Y, 0)); },
                               m, n};
  const TruncatedSvd<T> svd = [&] {
    if constexpr (std::is_same_v<Data, Sparse<T>>) {
      return detail::truncated_svd<T>(centred, k, options, 2 * A.nnz(), nullptr);
    } else {
      const auto gram = [&] { return matmul(transpose(A), A) - outer(astype<T>(m) * centre, centre); };
      return detail::truncated_svd<T>(centred, k, options, m * n, gram, m * dot(centre, centre));
    }
  }();
  return {svd.U * svd.S, svd.Vt, svd.S * (svd.S / astype<T>(m - 1)), centre, svd.iterations, svd.residual, svd.status};
}

} // namespace sdlc::solvers
