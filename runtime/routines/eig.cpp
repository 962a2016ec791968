// Eigenvalues and eigenvectors of general matrices.

#include "runtime/routines/matrices.h"

#include <numeric>

namespace sdlc::rt {
namespace {

/// LAPACK's GEEV on a column-major matrix, with workspace for a whole batch.
template <class T> class GeneralEigenSolver {
  using Real = RealOf<T>;
  using Complex = std::complex<Real>;

public:
  GeneralEigenSolver(int64_t n, bool wantsVectors)
      : n(narrow(n)), job(wantsVectors ? 'V' : 'N'), values(2 * n), vectors(wantsVectors ? n * n : 0), reals(2 * n) {
    solve(nullptr);
    workSize = workspaceSize(work[0]);
    work = Scratch<T>(workSize);
  }

  bool solve(T *a) const {
    BlasInt info = 0;
    if constexpr (kIsComplex<T>)
      blas<T, "geev">('N', job, n, a, n, values.data(), vectors.data(), n, vectors.data(), n, work.data(), workSize,
                      reals.data(), &info);
    else
      blas<T, "geev">('N', job, n, a, n, values.data(), values.data() + n, vectors.data(), n, vectors.data(), n,
                      work.data(), workSize, &info);
    return info == 0;
  }

  Complex value(int64_t j) const {
    if constexpr (kIsComplex<T>)
      return values[j];
    else
      return {values[j], values[n + j]};
  }

  /// Element i of vector j. A real matrix's conjugate pair is stored as the real and imaginary parts of the first.
  Complex element(int64_t i, int64_t j) const {
    const T *at = vectors.data() + j * n + i;
    if constexpr (!kIsComplex<T>)
      if (values[n + j] != 0)
        return values[n + j] > 0 ? Complex(at[0], at[n]) : Complex(at[-n], -at[0]);
    return *at;
  }

private:
  BlasInt n, workSize = -1;
  char job;
  Scratch<T> values, vectors, work{1};
  Scratch<Real> reals;
};

void decompose(const View *inputs, const View *outputs, bool wantsVectors, Team *team) {
  if (outputs[0].size() == 0)
    return;
  forMatrices(inputs, team, [&]<class T>(Matrices<T> a, int64_t begin, int64_t end) {
    using Complex = std::complex<RealOf<T>>;
    const int64_t n = a.rows;
    const GeneralEigenSolver<T> solver(n, wantsVectors);
    const Scratch<T> turned(a.size());
    const Scratch<Complex> vector(n);
    const Scratch<int64_t> order(n);
    for (int64_t k = begin; k < end; ++k) {
      Complex *values = outputs[0].as<Complex>() + k * n;
      Complex *vectors = wantsVectors ? outputs[1].as<Complex>() + k * a.size() : nullptr;
      transposeInto(a[k], n, n, turned.data());
      if (!allFinite(a[k], a.size()) || !solver.solve(turned.data())) {
        markFailed(values, n);
        markFailed(vectors, wantsVectors ? a.size() : 0);
        continue;
      }
      std::iota(order.data(), order.data() + n, 0);
      std::ranges::sort(order.data(), order.data() + n, {},
                        [&](int64_t j) { return std::tuple{solver.value(j).real(), solver.value(j).imag(), j}; });
      for (int64_t j = 0; j < n; ++j) {
        values[j] = solver.value(order[j]);
        if (!wantsVectors)
          continue;
        for (int64_t i = 0; i < n; ++i)
          vector[i] = solver.element(i, order[j]);
        const Complex turn = std::conj(leadingPhase(vector.data(), n));
        for (int64_t i = 0; i < n; ++i)
          vectors[i * n + j] = turn * vector[i];
      }
    }
  });
}

} // namespace

/// (complex, A) -> complex eigenvalues by real and then imaginary part, and unit eigenvectors as columns.
SDLC_DEFINE_ROUTINE(eig) { decompose(inputs, outputs, true, team); }
SDLC_DEFINE_ROUTINE(eigvals) { decompose(inputs, outputs, false, team); }

} // namespace sdlc::rt
