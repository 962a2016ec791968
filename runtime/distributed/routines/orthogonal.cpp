// QR and the Hermitian eigenproblem, with the signs of the serial routines.

#include "runtime/distributed/routines/orthogonal.h"

#include "runtime/distributed/routines/tall_qr.h"

#include <optional>

namespace sdlc::rt {
namespace {

template <class T> void tallQr(const Call &call, const Part<T> &a, const Part<T> &q, const Part<T> &r) {
  const int64_t n = a.columns;
  const Scratch<T> triangle(n * n);
  const auto finish = [&](T *square) {
    runSerial(sdlc_routine_qr, {kComplexFlag<T>, {square, {n, n}}}, {{square, {n, n}}, {triangle.data(), {n, n}}},
              call.team);
  };
  if (q.columns > 0) {
    factorTall<T>(call, a.elements.data, q.elements.data, a.elements.rows, n, finish);
  } else {
    const Scratch<T> square = compressTall(call, a.elements.data, a.elements.data, a.elements.rows, n, n);
    if (call.group.rank == 0)
      finish(square.data());
  }
  call.group.broadcast(triangle.data(), n * n * sizeof(T), 0);
  r.keep(triangle.data());
}

/// The first m columns determine Q, and R is Q^H A.
template <class T> void wideQr(const Call &call, const Part<T> &a, const Part<T> &q, const Part<T> &r) {
  const int64_t m = a.rows;
  const Scratch<T> basis(m * m), triangle(m * m);
  redistribute(call.group, sizeof(T), a.elements.data, a.box(), basis.data(), {{0, m}, {0, m}});
  runSerial(sdlc_routine_qr, {kComplexFlag<T>, {basis.data(), {m, m}}},
            {{basis.data(), {m, m}}, {triangle.data(), {m, m}}}, call.team);
  if (q.columns > 0)
    q.keep(basis.data());
  const Interval own = Cuts::even(call.group, a.columns)[call.group.rank];
  const Scratch<T> room(m * own.length()), product(m * std::min<int64_t>(own.length(), 1024));
  const Part<T> columns(rowMajor(room.data(), m, own.length()), 0, own.begin, m, a.columns);
  moveParts(call.group, a, columns);
  const BlasThreads threads(threadsFor(call.team, m * m * 1024 / 32));
  for (int64_t left = 0; left < own.length(); left += 1024) {
    const Strided<T> strip = columns.elements.block(0, left, m, 1024),
                     turned = rowMajor(product.data(), m, strip.columns);
    multiplyByBlas('C', T{1}, rowMajor(basis.data(), m, m), strip, T{0}, turned);
    copy(turned, strip);
  }
  moveParts(call.group, columns, r);
  copy(rowMajor(&triangle[r.top * m], r.elements.rows, m), r.elements.columnRange(0, m));
}

template <class T> void eigenDecompose(const Call &call) {
  using Real = RealOf<T>;
  const int64_t n = call.in[1].extent;
  const ProcessGrid grid(call, n, n, kReductionBlock);
  const Cyclic<T> a(grid, Part<T>(call.in[1]));
  a.forEach([](int64_t i, int64_t j, T &element) { element = i < j ? T{0} : element; });
  const Real scale = a.normalize();
  const bool wantsVectors = call.out.size() > 1;
  if (std::isnan(scale)) {
    if (wantsVectors)
      Part<T>(call.out[1]).fill(NAN);
    return markFailed(call.out[0].as<Real>(), n);
  }
  const Scratch<Real> unused(2 * n);
  const Scratch<T> scalars(n);
  grid.callWithWorkspace<T, "sytrd", "hetrd">('L', narrow(n), a, unused.data(), &unused[n], scalars.data());
  std::vector<Real> values = realParts(a.diagonal(n)), beside = realParts(a.diagonal(n - 1, 1, 0));
  if (!wantsVectors) {
    BlasInt info = 0;
    blas<Real, "sterf">(narrow(n), values.data(), beside.data(), &info);
    return shareValues(call.group, values, scale, info == 0, call.out[0].as<Real>());
  }
  std::optional<Cyclic<Real>> ofTridiagonal(std::in_place, grid, n, n);
  const bool converged = diagonalizeTridiagonal(values, beside, *ofTridiagonal);
  shareValues(call.group, values, scale, converged, call.out[0].as<Real>());
  const Cyclic<T> vectors(grid, n, n);
  copyCorner(*ofTridiagonal, vectors);
  ofTridiagonal.reset();
  grid.callWithWorkspace<T, "ormtr", "unmtr">('L', 'L', 'N', narrow(n), narrow(n), a, scalars.data(), vectors);
  vectors.store(Part<T>(call.out[1]));
  fixLeadingPhases(call.group, Part<T>(call.out[1]), n);
}

void eigenDecompose(const Call &call) {
  if (!ranWithoutScalapack(call))
    withMatrixType(call.inputs, [&]<class T>(T) { eigenDecompose<T>(call); });
}

} // namespace

template <class T> void orthonormalize(const Cyclic<T> &a, int64_t n, int64_t qColumns, const Part<T> *r) {
  const int64_t steps = std::min(a.rows, n);
  const Scratch<T> scalars(a.local.columns + a.grid.columns.block);
  a.grid.template callWithWorkspace<T, "geqrf">(narrow(a.rows), narrow(n), a, scalars.data());
  std::vector<T> phases = a.diagonal(steps);
  std::ranges::transform(phases, phases.begin(), phaseOf<T>);
  if (r != nullptr) {
    a.store(*r);
    r->forEach([&](int64_t i, int64_t j, T &x) { x = j < i ? T{0} : j == i ? std::abs(x) : conjugate(phases[i]) * x; });
  }
  if (qColumns == 0)
    return;
  a.grid.template callWithWorkspace<T, "orgqr", "ungqr">(narrow(a.rows), narrow(qColumns), narrow(steps), a,
                                                         scalars.data());
  phases.resize(a.columns, T{1});
  a.forEach([&](int64_t, int64_t j, T &x) { x *= phases[j]; });
}

template <class Real>
bool diagonalizeTridiagonal(std::vector<Real> &diagonal, std::vector<Real> beside, const Cyclic<Real> &vectors) {
  const ProcessGrid &grid = vectors.grid;
  const int64_t n = vectors.rows;
  // Its steps hold blocks of other ranks too, which may be larger than this one's.
  const int64_t height = grid.rows.countBelow(n, 0), width = grid.columns.countBelow(n, 0) + grid.columns.block;
  const BlasInt workSize = narrow(6 * n + 2 * height * width), integerSize = narrow(2 + 7 * n + 8 * grid.columns.parts);
  const Scratch<Real> work(workSize);
  const Scratch<BlasInt> integers(integerSize);
  beside.resize(n);
  BlasInt info = 0;
  grid.call<Real, "stedc">('I', narrow(n), diagonal.data(), beside.data(), vectors, work.data(), workSize,
                           integers.data(), integerSize, &info);
  return allreduced(grid.group, std::abs(info), Merge::Max) == 0;
}

#define SDLC_INSTANTIATE(Real)                                                                                         \
  template void orthonormalize(const Cyclic<Real> &, int64_t, int64_t, const Part<Real> *);                            \
  template bool diagonalizeTridiagonal(std::vector<Real> &, std::vector<Real>, const Cyclic<Real> &);
SDLC_INSTANTIATE(float)
SDLC_INSTANTIATE(double)

SDLC_DEFINE_SPLIT_ROUTINE(qr, 2, 2) {
  withMatrixType(call.inputs, [&]<class T>(T) {
    const Part<T> a(call.in[1]), q(call.out[0]), r(call.out[1]);
    if (a.rows == 0 || a.columns == 0)
      return setIdentity(q);
    if (r.rows == a.columns && isTall(call.group, a.rows, a.columns))
      return tallQr(call, a, q, r);
    if (isTall(call.group, a.columns, a.rows))
      return wideQr(call, a, q, r);
    if (ranWithoutScalapack(call))
      return;
    const int64_t width = std::max(a.columns, q.columns);
    const ProcessGrid grid(call, a.rows, width, 64);
    const Cyclic<T> factors(grid, a.rows, width);
    factors.load(a);
    orthonormalize(factors, a.columns, q.columns, &r);
    if (q.columns > 0)
      factors.store(q);
  });
}

SDLC_DEFINE_SPLIT_ROUTINE(eigh, 2, 2) { eigenDecompose(call); }
SDLC_DEFINE_SPLIT_ROUTINE(eigvalsh, 2, 1) { eigenDecompose(call); }

} // namespace sdlc::rt
