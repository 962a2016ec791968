#include "runtime/gpu/routines/reflectors.h"
#include "runtime/gpu/routines/tournament.h"

namespace sdlc::rt::gpu {
namespace {

template <class T> SDLC_INLINE void qr(Launch launch, QrJob job) {
  const Panel &panel = job.panel;
  forMatrices(launch, job.batch, [&](const Crew &crew, int64_t task) {
    const int64_t z = task / job.chunks, chunk = task % job.chunks, columns = panel.n + panel.extra;
    const int64_t top = startOfPart(panel.m, job.chunks, chunk), m = startOfPart(panel.m, job.chunks, chunk + 1) - top;
    const ColumnMajor<T> a = crew.matrixAt<T>(job.aAt, m), q = crew.matrixAt<T>(job.qAt, m);
    const Reflections<T> reflections(crew, a, crew.at<double>(job.tausAt), lesser(m, panel.n));
    if (job.batch.phase != Batch::AfterLibrary) {
      crew.forElements(panel.a, m, panel.n, [&](int64_t i, int64_t j) { a(i, j) = get<T>(panel.a, z, top + i, j); });
      crew.forElements(panel.b, m, panel.extra,
                       [&](int64_t i, int64_t j) { a(i, panel.n + j) = get<T>(panel.b, z, top + i, j); });
    }
    if (job.batch.phase == Batch::BeforeLibrary)
      return;
    crew.sync();
    const bool whole = job.batch.phase == Batch::Whole, seeded = job.seeds.numbers.data != nullptr;
    if (whole) {
      reflections.triangularize(columns);
      reflections.apply(q, job.qColumns, !seeded, [&](int64_t i, int64_t j) {
        return seeded && i < panel.n ? get<T>(job.seeds, z, chunk * panel.n + i, j) : T{i == j ? 1.0 : 0.0};
      });
    }
    crew.forElements(job.q, m, job.qColumns, [&](int64_t i, int64_t j) {
      put(job.q, z, top + i, j, whole ? q(i, j) : q(i, j) * reflections.phase(j));
    });
    crew.forElements(job.r, job.rRows, columns, [&](int64_t i, int64_t j) {
      const T value = j < i ? T{0} : conjugate(reflections.phase(i)) * a(i, j);
      put(job.r, z, chunk * job.rRows + i, j, i == j ? T{realPart(value)} : value);
    });
  });
}

/// One-sided Jacobi: overwrites A with A V, whose columns are orthogonal. Their lengths are the singular values. `v`
/// has no rows if it is not wanted.
template <class T>
SDLC_INLINE void orthogonalizeColumns(const Crew &crew, ColumnMajor<T> a, int64_t n, ColumnMajor<T> v, double *values) {
  const Group group = Group::forLength(a.rows);
  // The rounding error of an inner product grows with the root of its length.
  const double leastCosineSquared = kEpsilon * kEpsilon * static_cast<double>(greater<int64_t>(a.rows, 4));
  Tournament tournament(crew, n);
  tournament.play([&] {
    crew.share(group, tournament.pairs, [&](int64_t k, bool active) {
      const auto [p, q] = tournament.pair(k);
      double first = 0, second = 0;
      T off = 0;
      group.forEach(0, active && q < n ? a.rows : 0, [&](int64_t i) {
        first += squared(a(i, p));
        second += squared(a(i, q));
        off += conjugate(a(i, p)) * a(i, q);
      });
      first = group.sum(first), second = group.sum(second), off = group.sum(off);
      // A column that is only rounding error has no direction worth finding.
      if (lesser(first, second) < kEpsilon * kEpsilon / 64 || squared(off) <= leastCosineSquared * first * second)
        return;
      const Rotation<T> rotation(first, second, off);
      group.forEach(0, a.rows, [&](int64_t i) { rotation.apply(a(i, p), a(i, q)); });
      group.forEach(0, v.rows, [&](int64_t i) { rotation.apply(v(i, p), v(i, q)); });
      if (group.lane() == 0)
        tournament.noteRotation();
    });
  });
  crew.share(group, n, [&](int64_t j, bool active) {
    double squares = 0;
    group.forEach(0, active ? a.rows : 0, [&](int64_t i) { squares += squared(a(i, j)); });
    squares = group.sum(squares);
    if (active && group.lane() == 0)
      values[j] = sqrt(squares);
  });
  crew.sync();
}

template <class T> SDLC_INLINE void svd(Launch launch, SvdJob job) {
  forMatrices(launch, job.batch, [&](const Crew &crew, int64_t z) {
    const int64_t m = job.m, n = job.n;
    const ColumnMajor<T> a = crew.matrixAt<T>(job.aAt, m), u = crew.matrixAt<T>(job.uAt, m);
    const ColumnMajor<T> v = crew.matrixAt<T>(job.vAt, job.vectors ? n : 0); // A library leaves V^H.
    auto *values = crew.at<double>(job.valuesAt);
    auto *order = crew.at<int64_t>(job.orderAt);
    if (job.batch.phase != Batch::AfterLibrary)
      crew.loadScaled(job.a, a, n, [&](int64_t i, int64_t j) { return get<T>(job.a, z, i, j); });
    if (job.batch.phase == Batch::BeforeLibrary)
      return;
    const bool whole = job.batch.phase == Batch::Whole;
    if (whole) {
      crew.setIdentity(v, v.rows);
      crew.sync();
      orthogonalizeColumns(crew, a, n, v, values);
      crew.sort(order, n, [&](int64_t i, int64_t j) { return values[i] > values[j]; });
    }
    if (whole && job.vectors) {
      // U comes from a QR factorization of A V, which keeps it orthogonal where singular values vanish.
      crew.forEach(m, n, [&](int64_t i, int64_t j) { u(i, j) = a(i, order[j]); });
      crew.sync();
      crew.forEach(m, n, [&](int64_t i, int64_t j) { a(i, j) = u(i, j); });
      crew.sync();
      const Reflections<T> reflections(crew, a, crew.at<double>(job.tausAt), n);
      reflections.triangularize(n);
      reflections.apply(u, job.uColumns, true, [](int64_t i, int64_t j) { return T{i == j ? 1.0 : 0.0}; });
    }
    const bool failed = crew.hasFailed();
    crew.forEach(n, [&](int64_t j) {
      setReal(job.values, z * n + j, failed ? kNan : values[whole ? order[j] : j] * Scale(crew.status().extent).up);
    });
    crew.forElements(job.u, m, job.uColumns,
                     [&](int64_t i, int64_t j) { put(job.u, z, i, j, failed ? T{kNan} : u(i, j)); });
    crew.forElements(job.vh, v.rows, n, [&](int64_t i, int64_t j) {
      put(job.vh, z, i, j, failed ? T{kNan} : whole ? conjugate(v(j, order[i])) : v(i, j));
    });
  });
}

template <class T> SDLC_INLINE void solveLeastSquares(Launch launch, LeastSquaresJob job) {
  forMatrices(launch, job.batch, [&](const Crew &crew, int64_t z) {
    const double *singular = job.singular + z * job.p;
    const Scale scale =
        crew.measure(job.b, job.m, job.width, [&](int64_t i, int64_t j) { return get<T>(job.b, z, i, j); });
    const bool failed = !scale.finite || (job.p > 0 && __builtin_isnan(singular[0]));
    // As on the CPU, the largest value counts unless it is zero.
    const double tolerance = lesser(greater(realAt(job.tolerances, z), 0x1p-1022), 1 - kEpsilon);
    const int64_t rank =
        failed ? 0 : bisect(0, job.p, [&](int64_t k) { return singular[k] > tolerance * singular[0]; });
    if (crew.leads())
      job.ranks[z] = rank;
    crew.forEach(job.p, [&](int64_t k) { setReal(job.values, z * job.p + k, failed ? kNan : singular[k]); });
    const ColumnMajor<T> y = crew.matrixAt<T>(job.yAt, job.width);
    crew.forEach(job.width, rank, [&](int64_t j, int64_t k) {
      T sum = 0;
#pragma unroll 1
      for (int64_t i = 0; i < job.m; ++i)
        sum += conjugate(get<T>(job.u, z, i, k)) * get<T>(job.b, z, i, j);
      y(j, k) = sum / singular[k];
    });
    crew.sync();
    crew.forEach(job.width, job.n, [&](int64_t j, int64_t i) {
      T sum = 0;
#pragma unroll 1
      for (int64_t k = 0; k < rank; ++k)
        sum += conjugate(get<T>(job.vh, z, k, i)) * y(j, k);
      put(job.x, z, i, j, sum);
    });
  });
}

} // namespace

SDLC_KERNEL(qr_real, qr<double>)
SDLC_KERNEL(qr_complex, qr<Complex>)
SDLC_KERNEL(svd_real, svd<double>)
SDLC_KERNEL(svd_complex, svd<Complex>)
SDLC_KERNEL(least_squares, solveLeastSquares<Complex>)

} // namespace sdlc::rt::gpu
