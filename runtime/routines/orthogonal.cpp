// Factorizations with orthogonal factors: QR, Hermitian eigenvectors and the SVD. Where a factor is unique up to signs,
// one choice of signs is made here, so that results do not depend on the method or the library.

#include "runtime/routines/blas_memory.h"
#include "runtime/routines/gram_qr.h"
#include "runtime/routines/least_squares.h"
#include "runtime/routines/rotation.h"
#include "runtime/routines/symmetric_eigen.h"

#include <cmath>
#include <optional>
#include <utility>

namespace sdlc::rt {
namespace {

/// Jacobi's method does several times the arithmetic of LAPACK's, so it wins only on the very smallest matrices.
constexpr int64_t kJacobiOrder = 6;
/// It also wins up to this order if a sweep or two will do.
constexpr int64_t kNearlyDiagonalOrder = 64;
/// A real matrix of this size stays in the first-level cache, where reflections need no blocking.
constexpr int64_t kPlainQrElements = 4096;
/// Nor does a single panel that stays in the second-level cache.
constexpr int64_t kPanelColumns = 32, kPlainPanelElements = 65536;

template <class T> void scale(T *values, int64_t count, T factor) {
  for (int64_t i = 0; i < count; ++i)
    values[i] *= factor;
}

template <class T> void setIdentity(T *columnMajor, int64_t rows, int64_t columns) {
  std::fill_n(columnMajor, rows * columns, T{0});
  for (int64_t j = 0; j < columns; ++j)
    columnMajor[j * rows + j] = 1;
}

/// Householder QR of a column-major m x n matrix, which is overwritten by R and the reflectors.
template <class T> class Reflections {
public:
  Reflections(int64_t m, int64_t n, int64_t qColumns)
      : m(m), n(n), steps(std::min(m, n)), qColumns(qColumns), block(std::min<int64_t>(steps, steps > 512 ? 96 : 32)),
        scalars(block * steps), work(block * std::max(n, qColumns)) {}

  /// Sets the column-major `q` to the leading columns of Q.
  void factor(T *a, T *q) const {
    setIdentity(q, m, qColumns);
    if (steps == 0)
      return;
    const int64_t plain = std::max(n, qColumns) <= kPanelColumns ? kPlainPanelElements : kPlainQrElements;
    if (m * n <= (kIsComplex<T> ? kSmallOrder * kSmallOrder : plain) || !hasRoomForBlas())
      return withWideVectors([&] { factorSmall(a, q); });
    // GEQRT factors each panel recursively, by matrix products; GEQRF would sweep a tall panel once per column.
    BlasInt info = 0;
    blas<T, "geqrt">(narrow(m), narrow(n), narrow(block), a, narrow(m), scalars.data(), narrow(block), work.data(),
                     &info);
    for (int64_t k = (steps - 1) / block * block; k >= 0 && qColumns > 0; k -= block)
      blas<T, "larfb">('L', 'N', 'F', 'C', narrow(m - k), narrow(qColumns - k), narrow(std::min(block, steps - k)),
                       a + k * m + k, narrow(m), scalars.data() + k * block, narrow(block), q + k * m + k, narrow(m),
                       work.data(), narrow(qColumns));
  }

private:
  /// Applies I - tau v v^H, where v = (1, v[k + 1], ...), to the columns from `first` on.
  void reflect(const T *v, int64_t k, T *matrix, int64_t first, int64_t columns) const {
#pragma clang fp reassociate(on)
    for (T *x = matrix + first * m; x != matrix + columns * m; x += m) {
      T projection = x[k];
#pragma clang loop interleave_count(1)
      for (int64_t i = k + 1; i < m; ++i)
        projection += conjugate(v[i]) * x[i];
      projection *= scalars[k];
      x[k] -= projection;
#pragma clang loop interleave_count(1)
      for (int64_t i = k + 1; i < m; ++i)
        x[i] -= projection * v[i];
    }
  }

  void factorSmall(T *a, T *q) const {
    for (int64_t k = 0; k < steps; ++k) {
      T *v = a + k * m;
      RealOf<T> largest = std::numeric_limits<RealOf<T>>::min(), squares = 0;
      for (int64_t i = k; i < m; ++i)
        largest = std::max(largest, std::abs(v[i]));
      for (int64_t i = k; i < m; ++i)
        squares += std::norm(v[i] / largest);
      scalars[k] = 0;
      if (squares == 0)
        continue;
      const RealOf<T> length = largest * std::sqrt(squares);
      const T diagonal = -phaseOf(v[k]) * length, head = v[k] - diagonal;
      scalars[k] = 1 + std::abs(v[k]) / length;
      for (int64_t i = k + 1; i < m; ++i)
        v[i] /= head;
      v[k] = diagonal;
      reflect(v, k, a, k + 1, n);
    }
    for (int64_t k = std::min(steps, qColumns) - 1; k >= 0; --k)
      reflect(a + k * m, k, q, k, qColumns);
  }

  int64_t m, n, steps, qColumns, block;
  Scratch<T> scalars, work;
};

/// Calls `rotate(p, q)` for each pair of columns in turn, until a whole sweep returns false. Convergence is quadratic;
/// the limit only ends sweeps over values that overflowed.
template <class Rotate> void sweepPairs(int64_t n, Rotate rotate) {
  for (int sweep = 0, rotated = 1; sweep < 32 && std::exchange(rotated, 0); ++sweep)
    for (int64_t p = 0; p < n; ++p)
      for (int64_t q = p + 1; q < n; ++q)
        rotated |= rotate(p, q);
}

/// Cyclic Jacobi: overwrites a full Hermitian matrix with its eigenvectors, for ascending eigenvalues.
template <class T> void diagonalizeByRotations(T *a, int64_t n, RealOf<T> *values) {
  using Real = RealOf<T>;
  T vectors[kJacobiOrder * kJacobiOrder];
  setIdentity(vectors, n, n);
  for (int64_t i = 0; i < n; ++i)
    values[i] = std::real(a[i * n + i]);
  sweepPairs(n, [&](int64_t p, int64_t q) {
    constexpr Real kNegligible = std::numeric_limits<Real>::epsilon() / 4;
    if (std::abs(a[q * n + p]) <= kNegligible * std::abs(values[p]) + kNegligible * std::abs(values[q]))
      return false;
    const Rotation<T> rotation(values[p], values[q], a[q * n + p]);
    values[p] -= rotation.shift;
    values[q] += rotation.shift;
    rotation.apply(a, n, p, q);
    rotation.apply(vectors, n, p, q);
    a[q * n + p] = a[p * n + q] = 0;
    for (int64_t i = 0; i < n; ++i) {
      a[i * n + p] = conjugate(a[p * n + i]);
      a[i * n + q] = conjugate(a[q * n + i]);
    }
    return true;
  });
  for (int64_t j = 0; j < n; ++j) {
    const int64_t least = std::min_element(values + j, values + n) - values;
    std::swap(values[j], values[least]);
    for (int64_t i = 0; i < n; ++i)
      a[j * n + i] = std::exchange(vectors[least * n + i], vectors[j * n + i]);
  }
}

/// Divide and conquer on the lower triangle of a column-major matrix, with workspace for a whole batch.
template <class T> class EigenSolver {
public:
  EigenSolver(int64_t n, bool vectors) : n(narrow(n)), job(vectors ? 'V' : 'N') {
    if (n <= kJacobiOrder || isPlain())
      return;
    narrow(vectors ? 2 * n * n + 6 * n + 1 : n); // LAPACK's own count of its workspace would overflow.
    call(nullptr, nullptr);
    workSize = workspaceSize(work[0]);
    realSize = kIsComplex<T> ? workspaceSize(reals[0]) : 0;
    integerSize = integers[0];
    work = Scratch<T>(workSize);
    reals = Scratch<RealOf<T>>(realSize);
    integers = Scratch<BlasInt>(integerSize);
  }

  bool solve(T *a, RealOf<T> *values) const {
    if constexpr (!kIsComplex<T>)
      if (n > kJacobiOrder && isPlain())
        return diagonalizeSymmetric(a, n, values, job == 'V');
    if (n > kJacobiOrder)
      return call(a, values);
    diagonalizeByRotations(a, n, values);
    return true;
  }

private:
  bool isPlain() const { return !kIsComplex<T> && (n <= kPlainEigenOrder || !hasRoomForBlas()); }

  bool call(T *a, RealOf<T> *values) const {
    BlasInt info = 0;
    if constexpr (kIsComplex<T>)
      blas<T, "heevd">(job, 'L', n, a, n, values, work.data(), workSize, reals.data(), realSize, integers.data(),
                       integerSize, &info);
    else
      blas<T, "syevd">(job, 'L', n, a, n, values, work.data(), workSize, integers.data(), integerSize, &info);
    return info == 0;
  }

  BlasInt n, workSize = -1, realSize = -1, integerSize = -1;
  char job;
  Scratch<T> work{1};
  Scratch<RealOf<T>> reals{1};
  Scratch<BlasInt> integers{1};
};

void eigenDecompose(const View *inputs, const View *outputs, bool vectors, Team *team) {
  if (outputs[0].size() == 0)
    return;
  forMatrices(inputs, team, [&]<class T>(Matrices<T> a, int64_t begin, int64_t end) {
    const int64_t n = a.rows;
    const EigenSolver<T> solver(n, vectors);
    const Scratch<T> copy(a.size());
    for (int64_t k = begin; k < end; ++k) {
      RealOf<T> *values = outputs[0].as<RealOf<T>>() + k * n;
      transposeInto(a[k], n, n, copy.data());
      for (int64_t j = 0; j < n; ++j)
        for (int64_t i = 0; i < j; ++i)
          copy[j * n + i] = conjugate(a[k][j * n + i]);
      if (!allFinite(copy.data(), a.size()) || !solver.solve(copy.data(), values))
        markFailed(values, n);
      if (!vectors)
        continue;
      for (T *vector = copy.data(); vector != copy.data() + a.size(); vector += n)
        scale(vector, n, conjugate(leadingPhase(vector, n)));
      transposeInto(copy.data(), n, n, outputs[1].as<T>() + k * a.size());
    }
  });
}

/// One-sided Jacobi: overwrites a column-major m x n matrix with a multiple of A V, whose columns are orthogonal and
/// ever shorter. Their lengths are the singular values.
template <class T> void orthogonalizeColumns(T *a, int64_t m, int64_t n, RealOf<T> *values, T *v) {
  using Real = RealOf<T>;
  constexpr Real kEpsilon = std::numeric_limits<Real>::epsilon();
  Real largest = std::numeric_limits<Real>::min();
  for (int64_t i = 0; i < m * n; ++i)
    largest = std::max(largest, std::abs(a[i]));
  for (int64_t i = 0; i < m * n; ++i)
    a[i] /= largest;
  const auto inner = [&](int64_t p, int64_t q) {
    T sum = 0;
    for (int64_t i = 0; i < m; ++i)
      sum += conjugate(a[p * m + i]) * a[q * m + i];
    return sum;
  };
  setIdentity(v, n, n);
  sweepPairs(n, [&](int64_t p, int64_t q) {
    const Real first = std::real(inner(p, p)), second = std::real(inner(q, q));
    const T off = inner(p, q);
    // A column that is only rounding error has no direction worth finding.
    if (std::min(first, second) < kEpsilon * kEpsilon / 64 ||
        std::norm(off) <= 4 * kEpsilon * kEpsilon * first * second)
      return false;
    const Rotation<T> rotation(first, second, off);
    rotation.apply(a, m, p, q);
    rotation.apply(v, n, p, q);
    return true;
  });
  for (int64_t j = 0; j < n; ++j)
    values[j] = largest * std::sqrt(std::real(inner(j, j)));
  for (int64_t j = 0; j + 1 < n; ++j)
    if (const int64_t longest = std::max_element(values + j, values + n) - values; longest != j) {
      std::swap(values[j], values[longest]);
      std::swap_ranges(a + j * m, a + (j + 1) * m, a + longest * m);
      std::swap_ranges(v + j * n, v + (j + 1) * n, v + longest * n);
    }
}

/// Divide and conquer on a column-major m x n matrix with m >= n, with workspace for a whole batch.
template <class T> class SingularSolver {
public:
  /// `job` is LAPACK's: 'N' for no vectors, 'S' for n left vectors, and 'A' for m.
  SingularSolver(int64_t m, int64_t n, char job, bool nearlyDiagonal)
      : m(narrow(m)), n(narrow(n)), job(job), integers(8 * n),
        reals(kIsComplex<T> ? (job == 'N' ? 7 * n : n * std::max(5 * n + 7, 2 * m + 2 * n + 1)) : 0) {
    if (nearlyDiagonal || (m <= kSmallOrder && n <= kJacobiOrder) || !hasRoomForBlas()) {
      reflections.emplace(m, n, job == 'A' ? m : n);
      work = Scratch<T>(n * n);
      return;
    }
    narrow(job == 'N' ? m : 4 * n * n + 7 * n + m); // LAPACK's own count of its workspace would overflow.
    solve(nullptr, nullptr, nullptr, nullptr);
    workSize = workspaceSize(work[0]);
    work = Scratch<T>(workSize);
  }

  bool solve(T *a, RealOf<T> *values, T *u, T *vh) const {
    if (reflections) {
      solveByRotations(a, values, u, vh);
      return true;
    }
    BlasInt info = 0;
    if constexpr (kIsComplex<T>)
      blas<T, "gesdd">(job, m, n, a, m, values, u, m, vh, n, work.data(), workSize, reals.data(), integers.data(),
                       &info);
    else
      blas<T, "gesdd">(job, m, n, a, m, values, u, m, vh, n, work.data(), workSize, integers.data(), &info);
    return info == 0;
  }

private:
  /// U comes from a QR factorization of A V, which keeps it orthogonal where singular values vanish.
  void solveByRotations(T *a, RealOf<T> *values, T *u, T *vh) const {
    T *const v = work.data();
    orthogonalizeColumns(a, m, n, values, v);
    if (job == 'N')
      return;
    reflections->factor(a, u);
    for (int64_t j = 0; j < n; ++j) {
      scale(u + j * m, m, phaseOf(a[j * m + j]));
      for (int64_t i = 0; i < n; ++i)
        vh[i * n + j] = conjugate(v[j * n + i]);
    }
  }

  std::optional<Reflections<T>> reflections; ///< Only for Jacobi's method.
  BlasInt m, n, workSize = -1;
  char job;
  Scratch<BlasInt> integers;
  Scratch<RealOf<T>> reals;
  Scratch<T> work{1};
};

/// Makes the largest element of each of the first `count` rows of V^H positive, and turns U's columns to match.
template <class T>
void fixSingularSigns(T *u, int64_t m, int64_t uColumns, T *vh, int64_t n, int64_t count, T *phases) {
  for (int64_t j = 0; j < count; ++j) {
    phases[j] = leadingPhase(vh + j * n, n);
    scale(vh + j * n, n, conjugate(phases[j]));
  }
  for (int64_t i = 0; i < m; ++i)
    for (int64_t j = 0; j < count; ++j)
      u[i * uColumns + j] *= phases[j];
}

template <class T> bool isNearlyDiagonal(const T *a, int64_t m, int64_t n) {
  bool nearly = m == n && n <= kNearlyDiagonalOrder;
  for (int64_t i = 0; i < n && nearly; ++i)
    for (int64_t j = 0; j < n; ++j)
      nearly &= i == j || std::abs(a[i * n + j]) <= std::abs(a[std::min(i, j) * (n + 1)]) / 1024;
  return nearly;
}

/// LAPACK is fastest on a tall matrix. A wide A already is one in its eyes, A^T, and the factors of A^T in column-major
/// order are those of A in row-major order.
template <class T>
void singularDecompose(Matrices<T> a, const View *outputs, bool vectors, int64_t begin, int64_t end) {
  const int64_t m = a.rows, n = a.columns, count = std::min(m, n);
  const int64_t uColumns = vectors ? Matrices<T>(outputs[1]).columns : 0,
                vRows = vectors ? Matrices<T>(outputs[2]).rows : 0;
  const auto uOf = [&](int64_t k) { return vectors ? outputs[1].as<T>() + k * m * uColumns : nullptr; };
  const auto vhOf = [&](int64_t k) { return vectors ? outputs[2].as<T>() + k * vRows * n : nullptr; };
  if (count == 0) {
    for (int64_t k = begin; k < end; ++k) {
      setIdentity(uOf(k), m, uColumns);
      setIdentity(vhOf(k), n, vRows);
    }
    return;
  }
  const bool tall = m > n;
  const SingularSolver<T> solver(std::max(m, n), count,
                                 !vectors                       ? 'N'
                                 : uColumns + vRows > 2 * count ? 'A'
                                                                : 'S',
                                 a.count == 1 && isNearlyDiagonal(a[0], m, n));
  const Scratch<T> copy(a.size()), left(tall ? m * uColumns : 0), right(tall ? vRows * n : 0), phases(count);
  for (int64_t k = begin; k < end; ++k) {
    RealOf<T> *values = outputs[0].as<RealOf<T>>() + k * count;
    if (tall)
      transposeInto(a[k], m, n, copy.data());
    else
      std::copy_n(a[k], a.size(), copy.data());
    if (!allFinite(a[k], a.size()) ||
        !solver.solve(copy.data(), values, tall ? left.data() : vhOf(k), tall ? right.data() : uOf(k))) {
      markFailed(values, count);
      markFailed(uOf(k), m * uColumns);
      markFailed(vhOf(k), vRows * n);
    } else if (vectors) {
      if (tall) {
        transposeInto(left.data(), uColumns, m, uOf(k));
        transposeInto(right.data(), n, vRows, vhOf(k));
      }
      fixSingularSigns(uOf(k), m, uColumns, vhOf(k), n, count, phases.data());
    }
  }
}

/// Tries `factorByGram` if there is one tall real matrix, and `q` has its shape.
template <class Finish> bool factoredByGram(const View *inputs, const View &q, Team *team, Finish finish) {
  bool done = false;
  withMatrixType(inputs, [&]<class T>(T) {
    if constexpr (!kIsComplex<T>) {
      const Matrices<T> a(inputs[1]);
      done = a.count == 1 && suitsGramQr(a.rows, a.columns) && Matrices<T>(q).columns == a.columns &&
             factorByGram<T>(a.data, q.as<T>(), a.rows, a.columns, team, [&](T *r) { finish(r, a.columns); });
    }
  });
  return done;
}

/// R without Q. The rows of a tall matrix are read once, a block at a time.
template <class T> void triangularize(const Matrices<T> &a, const Matrices<T> &r, Team *team) {
  const int64_t steps = std::min(a.rows, a.columns), n = a.columns;
  compressRows(a.data, a.data, a.rows, n, n, r.data, team);
  const Scratch<T> factored(steps * n);
  transposeInto(r.data, steps, n, factored.data());
  if (a.rows <= n)
    Reflections<T>(steps, n, 0).factor(factored.data(), nullptr);
  std::fill_n(r.data, r.size(), T{0});
  for (int64_t i = 0; i < steps; ++i)
    for (int64_t j = i; j < n; ++j)
      r.data[i * n + j] = conjugate(phaseOf(factored[i * steps + i])) * factored[j * steps + i];
}

} // namespace

/// (complex, A) -> Q, R, reduced or complete as their extents say. R's diagonal is real and not negative. For one real
/// matrix, Q may also have no columns.
SDLC_DEFINE_ROUTINE(qr) {
  if (factoredByGram(inputs, outputs[0], team, [&]<class T>(T *r, int64_t n) {
        std::copy_n(r, n * n, outputs[1].as<T>());
        setIdentity(r, n, n);
      }))
    return;
  forMatrices(inputs, team, [&]<class T>(Matrices<T> a, int64_t begin, int64_t end) {
    const Matrices<T> q(outputs[0]), r(outputs[1]);
    const int64_t m = a.rows, n = a.columns;
    if (q.columns == 0 && r.size() > 0)
      return triangularize(a, r, team);
    const Reflections<T> reflections(m, n, q.columns);
    const Scratch<T> factored(a.size()), basis(q.size());
    for (int64_t k = begin; k < end; ++k) {
      transposeInto(a[k], m, n, factored.data());
      reflections.factor(factored.data(), basis.data());
      std::fill_n(r[k], r.size(), T{0});
      for (int64_t i = 0; i < std::min(m, n); ++i) {
        const T phase = phaseOf(factored[i * m + i]);
        scale(basis.data() + i * m, m, phase);
        r[k][i * n + i] = std::abs(factored[i * m + i]);
        for (int64_t j = i + 1; j < n; ++j)
          r[k][i * n + j] = conjugate(phase) * factored[j * m + i];
      }
      transposeInto(basis.data(), q.columns, m, q[k]);
    }
  });
}

/// (complex, A) -> ascending eigenvalues, and eigenvectors as columns. Reads A's lower triangle.
SDLC_DEFINE_ROUTINE(eigh) { eigenDecompose(inputs, outputs, true, team); }
SDLC_DEFINE_ROUTINE(eigvalsh) { eigenDecompose(inputs, outputs, false, team); }

/// (complex, A) -> descending singular values, U and V^H, reduced or full as their extents say.
SDLC_DEFINE_ROUTINE(svd) {
  if (factoredByGram(inputs, outputs[1], team, [&]<class T>(T *r, int64_t) {
        View square = outputs[2];
        square.data = r;
        const View factors[] = {outputs[0], square, outputs[2]};
        const BlasThreads threads(1);
        singularDecompose(Matrices<T>(square), factors, true, 0, 1);
      }))
    return;
  forMatrices(inputs, team,
              [&](auto a, int64_t begin, int64_t end) { singularDecompose(a, outputs, true, begin, end); });
}
SDLC_DEFINE_ROUTINE(svdvals) {
  forMatrices(inputs, team,
              [&](auto a, int64_t begin, int64_t end) { singularDecompose(a, outputs, false, begin, end); });
}

} // namespace sdlc::rt
