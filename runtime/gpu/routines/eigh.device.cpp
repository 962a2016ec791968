#include "runtime/gpu/routines/tournament.h"

namespace sdlc::rt::gpu {
namespace {

static_assert(sizeof(Rotation<Complex>) == kRotationWords * sizeof(double));

/// Jacobi's method on the lower triangle. The rotations of a round are disjoint, so each block of two rows by two
/// columns changes by itself. `v` has no rows if it is not wanted.
template <class T>
SDLC_INLINE void diagonalize(const Crew &crew, ColumnMajor<T> a, ColumnMajor<T> v, Rotation<T> *rotations) {
  const int64_t n = a.rows;
  const auto read = [&](int64_t i, int64_t j) {
    return i == n || j == n ? T{0} : i > j ? a(i, j) : conjugate(a(j, i));
  };
  const auto write = [&](int64_t i, int64_t j, T value) {
    if (i < n && j < n)
      a(greater(i, j), lesser(i, j)) = i > j ? value : conjugate(value);
  };
  Tournament tournament(crew, n);
  tournament.play([&] {
    crew.forEach(tournament.pairs, [&](int64_t k) {
      const auto [p, q] = tournament.pair(k);
      rotations[k] = {};
      if (q == n)
        return;
      const double first = realPart(a(p, p)), second = realPart(a(q, q));
      if (sizeOf(a(q, p)) <= kEpsilon / 4 * (abs(first) + abs(second) + kEpsilon))
        return;
      const Rotation<T> rotation = rotations[k] = {first, second, conjugate(a(q, p))};
      a(p, p) = first - rotation.shift;
      a(q, q) = second + rotation.shift;
      a(q, p) = 0;
      tournament.noteRotation();
    });
    crew.sync();
    crew.forEach(tournament.pairs, tournament.pairs, [&](int64_t row, int64_t column) {
      Rotation<T> ofRows = rotations[row];
      const Rotation<T> ofColumns = rotations[column];
      if (row <= column || (ofRows.sine == T{0} && ofColumns.sine == T{0}))
        return;
      const auto [p, q] = tournament.pair(row);
      const auto [r, s] = tournament.pair(column);
      T pr = read(p, r), ps = read(p, s), qr = read(q, r), qs = read(q, s);
      ofColumns.apply(pr, ps);
      ofColumns.apply(qr, qs);
      ofRows.sine = conjugate(ofRows.sine);
      ofRows.apply(pr, qr);
      ofRows.apply(ps, qs);
      write(p, r, pr), write(p, s, ps), write(q, r, qr), write(q, s, qs);
    });
    crew.forEach(v.rows, tournament.pairs, [&](int64_t i, int64_t k) {
      const auto [p, q] = tournament.pair(k);
      if (const Rotation<T> rotation = rotations[k]; !(rotation.sine == T{0}))
        rotation.apply(v(i, p), v(i, q));
    });
  });
}

template <class T> SDLC_INLINE void eigh(Launch launch, EigenJob job) {
  forMatrices(launch, job.batch, [&](const Crew &crew, int64_t z) {
    const int64_t n = job.n;
    const ColumnMajor<T> a = crew.matrixAt<T>(job.aAt, n), v = crew.matrixAt<T>(job.vAt, job.wantsVectors ? n : 0);
    auto *values = crew.at<double>(job.valuesAt);
    auto *order = crew.at<int64_t>(job.orderAt);
    if (job.batch.phase != Batch::AfterLibrary)
      crew.loadScaled(job.a, a, n, [&](int64_t i, int64_t j) {
        const T value = i >= j ? get<T>(job.a, z, i, j) : T{0};
        return i == j ? T{realPart(value)} : value;
      });
    if (job.batch.phase == Batch::BeforeLibrary)
      return;
    const bool whole = job.batch.phase == Batch::Whole;
    if (whole) {
      crew.setIdentity(v, v.rows);
      crew.sync();
      diagonalize(crew, a, v, crew.at<Rotation<T>>(job.workAt));
      crew.forEach(n, [&](int64_t j) { values[j] = realPart(a(j, j)); });
      crew.sync();
      crew.sort(order, n, [&](int64_t i, int64_t j) { return values[i] < values[j]; });
    }
    crew.forEach(n, [&](int64_t j) {
      put(job.values, z, j, 0, crew.hasFailed() ? kNan : values[whole ? order[j] : j] * Scale(crew.status().extent).up);
    });
    crew.forElements(job.vectors, v.rows, n,
                     [&](int64_t i, int64_t j) { put(job.vectors, z, i, j, whole ? v(i, order[j]) : a(i, j)); });
  });
}

} // namespace

SDLC_KERNEL(eigh_real, eigh<double>)
SDLC_KERNEL(eigh_complex, eigh<Complex>)

} // namespace sdlc::rt::gpu
