// Triangular factors, and solves with them.

#include "runtime/routines/triangular.h"

#include <numeric>

namespace sdlc::rt {
namespace {

/// Overwrites the lower triangle with L, where A = L L^H. False unless A is positive definite.
template <class T> bool cholesky(T *a, int64_t n) {
  if (n > kSmallOrder) {
    // In column-major order this is the upper triangle of conj(A) = U^H U, and L = U^T.
    BlasInt info = 0;
    blas<T, "potrf">('U', narrow(n), a, narrow(n), &info);
    return info == 0;
  }
  RealOf<T> reciprocals[kSmallOrder];
  for (int64_t i = 0; i < n; ++i)
    for (int64_t j = 0; j <= i; ++j) {
      T rest = a[i * n + j];
      for (int64_t k = 0; k < j; ++k)
        rest -= a[i * n + k] * conjugate(a[j * n + k]);
      if (j < i) {
        a[i * n + j] = rest * reciprocals[j];
      } else if (std::real(rest) > 0) {
        a[i * n + i] = std::sqrt(std::real(rest));
        reciprocals[i] = 1 / std::real(a[i * n + i]);
      } else {
        return false;
      }
    }
  return true;
}

/// LAPACK's GETRF: Gaussian elimination of a column-major matrix, with row exchanges that count from 1.
template <class T> void eliminate(T *a, int64_t n, BlasInt *pivots) {
  if (n > kSmallOrder) {
    BlasInt info = 0; // A zero pivot stays on the diagonal, where the caller looks for it.
    return blas<T, "getrf">(narrow(n), narrow(n), a, narrow(n), pivots, &info);
  }
  const auto size = [](T value) { return std::abs(std::real(value)) + std::abs(std::imag(value)); };
  for (int64_t k = 0; k < n; ++k) {
    T *column = a + k * n;
    int64_t pivot = k;
    for (int64_t i = k + 1; i < n; ++i)
      pivot = size(column[i]) > size(column[pivot]) ? i : pivot;
    pivots[k] = static_cast<BlasInt>(pivot + 1);
    for (int64_t j = 0; j < n; ++j)
      std::swap(a[j * n + k], a[j * n + pivot]);
    if (column[k] == T{0})
      continue;
    for (int64_t i = k + 1; i < n; ++i)
      column[i] /= column[k];
    for (int64_t j = k + 1; j < n; ++j) {
      const T factor = a[j * n + k];
      for (int64_t i = k + 1; i < n; ++i)
        a[j * n + i] -= column[i] * factor;
    }
  }
}

/// Overwrites X, of n x width, with T^-1 X or T^-T X.
template <class T> void substitute(const T *t, int64_t n, Triangle triangle, T *x, int64_t width) {
  if (n > kSmallOrder || n * width > 4 * kSmallOrder * kSmallOrder) {
    // BLAS sees T^T and X^T, so it divides from the right.
    const char part = triangle.lower ? 'U' : 'L', diagonal = triangle.unitDiagonal ? 'U' : 'N';
    if (width == 1)
      return blas<T, "trsv">(part, triangle.transposed ? 'N' : 'T', diagonal, narrow(n), t, narrow(n), x, BlasInt{1});
    return blas<T, "trsm">('R', part, triangle.transposed ? 'T' : 'N', diagonal, narrow(width), narrow(n), T{1}, t,
                           narrow(n), x, narrow(width));
  }
  const bool forward = triangle.lower != triangle.transposed;
  const int64_t rowStride = triangle.transposed ? 1 : n, columnStride = triangle.transposed ? n : 1;
  for (int64_t step = 0; step < n; ++step) {
    const int64_t i = forward ? step : n - 1 - step, first = forward ? 0 : i + 1;
    for (int64_t j = 0; j < width; ++j) {
      T rest = x[i * width + j];
      for (int64_t k = first; k < first + step; ++k)
        rest -= t[i * rowStride + k * columnStride] * x[k * width + j];
      x[i * width + j] = triangle.unitDiagonal ? rest : rest / t[i * n + i];
    }
  }
}

} // namespace

void describeExchanges(const BlasInt *pivots, int64_t n, BlasInt *order, int64_t *places, int32_t *signs) {
  std::iota(order, order + n, 0);
  for (int64_t i = 0; i < n; ++i) {
    std::swap(order[i], order[pivots[i] - 1]);
    places[order[i]] = i;
    signs[i] = pivots[i] - 1 == i ? 1 : -1;
  }
}

/// (complex, A) -> the lower triangular L with A = L L^H. Reads A's lower triangle.
SDLC_DEFINE_ROUTINE(cholesky) {
  forMatrices(inputs, team, [&]<class T>(Matrices<T> a, int64_t begin, int64_t end) {
    const Matrices<T> l(outputs[0]);
    const int64_t n = a.rows;
    for (int64_t k = begin; k < end; ++k) {
      for (int64_t i = 0; i < n; ++i)
        for (int64_t j = 0; j < n; ++j)
          l[k][i * n + j] = j <= i ? a[k][i * n + j] : T{0};
      if (!cholesky(l[k], n))
        markFailed(l[k], l.size());
    }
  });
}

/// (complex, A) -> F, places, signs. With L the lower triangle of F, and U its strict upper triangle plus the identity,
/// column j of A is column places[j] of L U. The product of the signs is that permutation's.
SDLC_DEFINE_ROUTINE(lu) {
  forMatrices(inputs, team, [&]<class T>(Matrices<T> a, int64_t begin, int64_t end) {
    const Matrices<T> factors(outputs[0]);
    const int64_t n = a.rows;
    const Scratch<BlasInt> pivots(n), order(n);
    std::copy(a[begin], a[end], factors[begin]);
    for (int64_t k = begin; k < end; ++k) {
      eliminate(factors[k], n, pivots.data());
      describeExchanges(pivots.data(), n, order.data(), outputs[1].as<int64_t>() + k * n,
                        outputs[2].as<int32_t>() + k * n);
    }
  });
}

/// (complex, T, B, lower, unit diagonal, transposed) -> X with T X = B, or T^T X = B. Reads one triangle of T.
SDLC_DEFINE_ROUTINE(solve_triangular) {
  if (outputs[0].size() == 0)
    return;
  const Triangle triangle(inputs);
  forMatrices(inputs, team, [&]<class T>(Matrices<T> t, int64_t begin, int64_t end) {
    const Matrices<T> b(inputs[2]), x(outputs[0]);
    // Here the work follows the right-hand sides too.
    const BlasThreads threads(t.count == 1 ? threadsFor(team, t.size() * b.columns / 32) : 1);
    std::copy(b[begin], b[end], x[begin]);
    for (int64_t k = begin; k < end; ++k)
      substitute(t[k], t.rows, triangle, x[k], x.columns);
  });
}

} // namespace sdlc::rt
