// Triangular factors, and solves with them.

#include "runtime/routines/triangular.h"

#include "runtime/routines/multiply.h"
#include "runtime/routines/simd.h"

#include <numeric>

namespace sdlc::rt {
namespace {

/// Real problems up to this order, and with this many terms, take less time than loading LAPACK.
constexpr int64_t kPanelOrder = 256, kPanelTerms = int64_t{1} << 26;
/// The rows that are brought up to date by one matrix product.
constexpr int64_t kPanel = 12;

/// C -= A B, for an A of at most kPanel x kPanelOrder.
template <class T> void subtractProduct(const Strided<T> &a, const Strided<T> &b, const Strided<T> &c) {
  T elements[kPanel * kPanelOrder];
  const Strided<T> negated = rowMajor(elements, a.rows, a.columns);
  a.forEach([&](int64_t i, int64_t j) { negated(i, j) = -a(i, j); });
  multiply(Update::Add, negated, b, c);
}

/// One row of a substitution within a panel: row = (row - Σ coefficient(k) others(k)) / pivot.
template <class T>
SDLC_INLINE void finishRow(T *__restrict row, const Strided<T> &coefficients, const Strided<T> &others, T pivot) {
  for (int64_t k = 0; k < others.rows; ++k) {
    const T coefficient = coefficients(0, k), *other = &others(k, 0);
    for (int64_t j = 0; j < others.columns; ++j)
      row[j] -= coefficient * other[j];
  }
  for (int64_t j = 0; j < others.columns; ++j)
    row[j] /= pivot;
}

/// Works on U = L^T, whose rows are contiguous.
template <class T> bool choleskyByPanels(T *a, int64_t n) {
  const Scratch<T> memory(n * n);
  const Strided<T> u = rowMajor(memory.data(), n, n), l = u.transposed();
  transposeInto(a, n, n, u.data);
  for (int64_t top = 0; top < n; top += kPanel) {
    subtractProduct(l.block(top, 0, kPanel, top), u.block(0, top, top, n), u.block(top, top, kPanel, n));
    for (int64_t i = top; i < std::min(top + kPanel, n); ++i) {
      T rest = u(i, i);
      for (int64_t k = top; k < i; ++k)
        rest -= u(k, i) * u(k, i);
      if (!(rest > 0))
        return false;
      u(i, i) = std::sqrt(rest);
      withWideVectors(
          [&] { finishRow(&u(i, i) + 1, l.block(i, top, 1, i - top), u.block(top, i + 1, i - top, n), u(i, i)); });
    }
  }
  for (int64_t i = 0; i < n; ++i)
    for (int64_t j = 0; j <= i; ++j)
      a[i * n + j] = l(i, j);
  return true;
}

/// Overwrites X with T^-1 X, for a lower triangular T.
template <class T> void substituteByPanels(const Strided<T> &t, bool unitDiagonal, const Strided<T> &x) {
  for (int64_t top = 0; top < t.rows; top += kPanel) {
    subtractProduct(t.block(top, 0, kPanel, top), x.rowRange(0, top), x.rowRange(top, top + kPanel));
    withWideVectors([&] {
      for (int64_t i = top; i < std::min(top + kPanel, t.rows); ++i)
        finishRow(&x(i, 0), t.block(i, top, 1, i - top), x.rowRange(top, i), unitDiagonal ? T{1} : t(i, i));
    });
  }
}

/// The same for one right-hand side and any triangle, along T's stored rows.
template <class T> void substituteVector(const T *t, int64_t n, Triangle triangle, T *__restrict x) {
  for (int64_t step = 0; step < n; ++step) {
    const int64_t i = triangle.lower != triangle.transposed ? step : n - 1 - step;
    const int64_t begin = triangle.lower ? 0 : i + 1, end = triangle.lower ? i : n;
    const T *row = t + i * n;
    T rest = x[i];
    if (!triangle.transposed)
#pragma omp simd reduction(+ : rest)
      for (int64_t k = begin; k < end; ++k)
        rest -= row[k] * x[k];
    const T solved = x[i] = triangle.unitDiagonal ? rest : rest / row[i];
    if (triangle.transposed)
      for (int64_t k = begin; k < end; ++k)
        x[k] -= row[k] * solved;
  }
}

/// Overwrites the lower triangle with L, where A = L L^H. False unless A is positive definite.
template <class T> bool cholesky(T *a, int64_t n) {
  if constexpr (!kIsComplex<T>)
    if (n > kSmallOrder && n <= kPanelOrder)
      return choleskyByPanels(a, n);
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
    if constexpr (!kIsComplex<T>)
      if (n <= kPanelOrder && n * n * width <= kPanelTerms) {
        if (width == 1)
          return withWideVectors([&] { substituteVector(t, n, triangle, x); });
        // An upper triangle is a lower one with the unknowns numbered backwards.
        const int64_t way = triangle.lower != triangle.transposed ? 1 : -1, first = way > 0 ? 0 : n - 1;
        const Strided<T> stored{const_cast<T *>(t) + first * (n + 1), n, n, way * n, way};
        return substituteByPanels(triangle.transposed ? stored.transposed() : stored, triangle.unitDiagonal,
                                  Strided<T>{x + first * width, n, width, way * width, 1});
      }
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
