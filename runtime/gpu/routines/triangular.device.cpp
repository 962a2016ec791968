#include "runtime/gpu/routines/crew.h"

namespace sdlc::rt::gpu {
namespace {

/// Each column is scaled only at the end, so that a step needs one barrier.
template <class T> SDLC_INLINE void decompose(const Crew &crew, ColumnMajor<T> a) {
  const int64_t n = a.rows;
  for (int64_t k = 0; k < n; ++k) {
    const double pivot = realPart(a(k, k)), scale = 1 / sqrt(pivot);
    if (!(pivot > 0)) {
      if (crew.leads())
        crew.status().info = 1;
      return crew.sync();
    }
    crew.forEach(n - k - 1, n - k - 1, [&](int64_t i, int64_t j) {
      if (i >= j)
        a(k + 1 + i, k + 1 + j) -= (a(k + 1 + i, k) * scale) * conjugate(a(k + 1 + j, k) * scale);
    });
    crew.sync();
  }
  crew.forEach(n, n, [&](int64_t i, int64_t j) {
    if (i > j)
      a(i, j) = a(i, j) * (1 / sqrt(realPart(a(j, j))));
  });
  crew.sync();
  crew.forEach(n, [&](int64_t j) { a(j, j) = sqrt(realPart(a(j, j))); });
  crew.sync();
}

template <class T> SDLC_INLINE void cholesky(Launch launch, CholeskyJob job) {
  forMatrices(launch, job.batch, [&](const Crew &crew, int64_t z) {
    const ColumnMajor<T> a = crew.matrixAt<T>(job.aAt, job.n);
    if (job.batch.phase != Batch::AfterLibrary)
      crew.forElements(job.a, job.n, job.n, [&](int64_t i, int64_t j) {
        const T value = i >= j ? get<T>(job.a, z, i, j) : T{0};
        a(i, j) = i == j ? T{realPart(value)} : value;
      });
    if (job.batch.phase == Batch::BeforeLibrary)
      return;
    crew.sync();
    if (job.batch.phase == Batch::Whole)
      decompose(crew, a);
    crew.forElements(job.l, job.n, job.n, [&](int64_t i, int64_t j) {
      put(job.l, z, i, j, crew.status().info != 0 ? T{kNan} : i >= j ? a(i, j) : T{0});
    });
  });
}

/// The first of the largest elements from the diagonal down. Every group finds it for itself.
template <class T> SDLC_INLINE int64_t findPivot(ColumnMajor<T> a, int64_t k) {
  const Group group = Group::forLength(a.rows - k);
  double largest = 0;
  int64_t row = k;
  group.forEach(k, a.rows, [&](int64_t i) {
    if (sizeOf(a(i, k)) > largest)
      largest = sizeOf(a(i, k)), row = i;
  });
  return group.reduce(static_cast<int32_t>(largest == group.largest(largest) ? row : a.rows), lesser<int32_t>);
}

/// LAPACK's GETRF.
template <class T> SDLC_INLINE void eliminate(const Crew &crew, ColumnMajor<T> a, int32_t *pivots) {
  const int64_t n = a.rows;
  for (int64_t k = 0; k < n; ++k) {
    const int64_t row = findPivot(a, k);
    const T pivot = a(row, k), top = a(k, k);
    crew.sync();
    crew.forEach(n, [&](int64_t i) {
      if (i == k) {
        a(k, k) = pivot;
        pivots[k] = static_cast<int32_t>(row + 1);
        return;
      }
      const T moved = a(k, i);
      a(k, i) = a(row, i);
      a(row, i) = moved;
      if (i > k && !(pivot == T{0}))
        a(i, k) = (i == row ? top : a(i, k)) / pivot;
    });
    crew.sync();
    if (!(pivot == T{0}))
      crew.forEach(n - k - 1, n - k - 1,
                   [&](int64_t i, int64_t j) { a(k + 1 + i, k + 1 + j) -= a(k + 1 + i, k) * a(k, k + 1 + j); });
    crew.sync();
  }
}

template <class T> SDLC_INLINE void lu(Launch launch, LuJob job) {
  forMatrices(launch, job.batch, [&](const Crew &crew, int64_t z) {
    const ColumnMajor<T> a = crew.matrixAt<T>(job.aAt, job.n);
    auto *pivots = crew.at<int32_t>(job.pivotsAt);
    if (job.batch.phase != Batch::AfterLibrary)
      crew.forEach(job.n, job.n, [&](int64_t i, int64_t j) { a(i, j) = get<T>(job.a, z, i, j); });
    if (job.batch.phase == Batch::BeforeLibrary)
      return;
    crew.sync();
    if (job.batch.phase == Batch::Whole)
      eliminate(crew, a, pivots);
    crew.forEach(job.n, job.n, [&](int64_t i, int64_t j) { put(job.factors, z, i, j, a(i, j)); });
    crew.forEach(job.n, [&](int64_t row) {
      int64_t place = row;
      for (int64_t k = 0; k < job.n; ++k)
        place = place == k ? pivots[k] - 1 : place == pivots[k] - 1 ? k : place;
      job.places[z * job.n + row] = place;
      job.signs[z * job.n + row] = pivots[row] - 1 == row ? 1 : -1;
    });
  });
}

/// Step k subtracts unknown k - 1 from all later ones, and so completes unknown k.
template <class T> SDLC_INLINE void substitute(Launch launch, SubstituteJob job) {
  forMatrices(launch, job.batch, [&](const Crew &crew, int64_t z) {
    const ColumnMajor<T> unknowns = crew.matrixAt<T>(job.xAt, job.width);
    const auto rowOf = [&](int64_t step) { return job.lower ? step : job.n - 1 - step; };
    for (int64_t k = 0; k < job.n; ++k) {
      crew.forEach(job.width, job.n - k, [&](int64_t j, int64_t later) {
        const int64_t i = rowOf(k + later);
        T rest = k == 0 ? get<T>(job.b, z, i, j)
                        : unknowns(j, k + later) - get<T>(job.t, z, i, rowOf(k - 1)) * unknowns(j, k - 1);
        if (later == 0) {
          rest = job.unitDiagonal ? rest : rest / get<T>(job.t, z, i, i);
          put(job.x, z, i, j, rest);
        }
        unknowns(j, k + later) = rest;
      });
      crew.sync();
    }
  });
}

} // namespace

SDLC_KERNEL(cholesky_real, cholesky<double>)
SDLC_KERNEL(cholesky_complex, cholesky<Complex>)
SDLC_KERNEL(lu_real, lu<double>)
SDLC_KERNEL(lu_complex, lu<Complex>)
SDLC_KERNEL(substitute_real, substitute<double>)
SDLC_KERNEL(substitute_complex, substitute<Complex>)

} // namespace sdlc::rt::gpu
