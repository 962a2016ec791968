// The SVD, with the signs of the serial routine, and least squares.

#include "runtime/distributed/routines/orthogonal.h"
#include "runtime/distributed/routines/tall_qr.h"
#include "runtime/routines/least_squares.h"

#include <optional>

namespace sdlc::rt {
namespace {

/// A = U diag(values) V^H. The two factors are both wanted or both absent.
template <class T> struct SingularProblem {
  /// The transposed factors, in the other order, are those of A^T.
  SingularProblem transposed() const {
    return {a.transposed(), values, u ? vh->transposed() : u, u ? u->transposed() : u, !isTransposed};
  }
  bool suitsTree(const Group &group) const {
    const int64_t count = std::min(a.rows, a.columns);
    return isTall(group, std::max(a.rows, a.columns), count) && (!u || u->columns + vh->rows == 2 * count);
  }

  Part<T> a;
  RealOf<T> *values;
  std::optional<Part<T>> u, vh;
  bool isTransposed = false; ///< Otherwise A and U are blocks of the same whole rows.
};

template <class T> void decomposeByTree(const Call &call, const SingularProblem<T> &problem) {
  const int64_t n = problem.a.columns;
  const Interval own =
      problem.isTransposed ? Cuts::even(call.group, problem.a.rows)[call.group.rank] : problem.a.ownRows();
  const Scratch<T> room(problem.isTransposed ? own.length() * n : 0), vh(n * n);
  const Part<T> a = problem.isTransposed ? Part<T>(room.data(), own, problem.a.rows, n) : problem.a;
  if (problem.isTransposed)
    moveParts(call.group, problem.a, a);
  const Argument values = vectorOf(problem.values, n);
  if (problem.u) {
    T *u = problem.isTransposed ? room.data() : problem.u->elements.data;
    factorTall<T>(call, a.elements.data, u, own.length(), n, [&](T *square) {
      runSerial(sdlc_routine_svd, {kComplexFlag<T>, {square, {n, n}}}, {values, {square, {n, n}}, {vh.data(), {n, n}}},
                call.team);
    });
    if (problem.isTransposed)
      moveParts(call.group, a, *problem.u);
    call.group.broadcast(vh.data(), n * n * sizeof(T), 0);
    problem.vh->keep(vh.data());
  } else {
    const Scratch<T> square = compressTall(call, a.elements.data, a.elements.data, own.length(), n, n);
    if (call.group.rank == 0)
      runSerial(sdlc_routine_svdvals, {kComplexFlag<T>, {square.data(), {n, n}}}, {values}, call.team);
  }
  call.group.broadcast(problem.values, n * sizeof(RealOf<T>), 0);
}

/// The singular vectors of an upper bidiagonal matrix, by divide and conquer; ScaLAPACK's own QR iteration takes many
/// times as long. The tridiagonal matrix with a zero diagonal and d1, e1, d2, ... beside it has the eigenvalues +-s,
/// and for +s the eigenvector (v1, u1, v2, u2, ...). The halves for two values are orthogonal only to eps |B| / (s +
/// s'). A QR factorization, from the largest value down, mends that, and changes s u v^T by no more than eps |B|.
template <class Real> class BidiagonalVectors {
public:
  BidiagonalVectors(const ProcessGrid &grid, const std::vector<Real> &diagonal, const std::vector<Real> &above)
      : grid(grid), n(std::ssize(diagonal)), own(Cuts::even(grid.group, n)[grid.group.rank]),
        pairs(2 * own.length() * n) {
    std::vector<Real> zeros(2 * n), beside;
    for (int64_t k = 0; k < 2 * n - 1; ++k)
      beside.push_back((k % 2 == 0 ? diagonal : above)[k / 2]);
    const Cyclic<Real> vectors(grid, 2 * n, 2 * n);
    converged = diagonalizeTridiagonal(zeros, beside, vectors);
    vectors.store({rowMajor(pairs.data(), 2 * own.length(), n), 2 * own.begin, n, 2 * n, 2 * n});
  }

  /// Sets the top left corner of a matrix to U, or to V^T.
  template <class T> void copyTo(const Cyclic<T> &matrix, bool left) const {
    const Strided<Real> descending{pairs.data() + (left ? 2 * n : n) - 1, own.length(), n, 2 * n, -1};
    const Part<Real> rows(descending, own.begin, 0, n, n);
    const Cyclic<Real> half(grid, rows);
    orthonormalize(half, n, n);
    if (!left) {
      half.store(rows);
      half.load(rows.transposed());
    }
    copyCorner(half, matrix);
  }

  bool converged;

private:
  const ProcessGrid &grid;
  int64_t n;
  Interval own;
  Scratch<Real> pairs;
};

template <class T> void decomposeOnGrid(const Call &call, const SingularProblem<T> &problem) {
  using Real = RealOf<T>;
  const int64_t m = problem.a.rows, n = problem.a.columns;
  const int64_t order = problem.u ? problem.u->columns : n;
  const ProcessGrid grid(call, order, order, kReductionBlock);
  const Cyclic<T> a(grid, problem.a);
  const Real scale = a.normalize();
  if (std::isnan(scale)) {
    for (const auto &factor : {problem.u, problem.vh})
      if (factor)
        factor->fill(NAN);
    return markFailed(problem.values, n);
  }
  const Scratch<Real> unused(2 * n);
  const Scratch<T> ofLeft(n), ofRight(n);
  grid.callWithWorkspace<T, "gebrd">(narrow(m), narrow(n), a, unused.data(), &unused[n], ofLeft.data(), ofRight.data());
  std::vector<Real> values = realParts(a.diagonal(n)), above = realParts(a.diagonal(n - 1, 0, 1));
  bool converged = true;
  if (problem.u) {
    const BidiagonalVectors<Real> vectors(grid, values, above);
    converged = vectors.converged;
    {
      const Cyclic<T> u(grid, m, problem.u->columns);
      u.forEach([](int64_t i, int64_t j, T &element) { element = i == j ? T{1} : T{0}; });
      vectors.copyTo(u, true);
      grid.callWithWorkspace<T, "ormbr", "unmbr">('Q', 'L', 'N', narrow(m), narrow(u.columns), narrow(n), a,
                                                  ofLeft.data(), u);
      u.store(*problem.u);
    }
    // From the left, ORMBR would refuse P: it checks the alignment as for Q.
    const Cyclic<T> vh(grid, n, n);
    vectors.copyTo(vh, false);
    grid.callWithWorkspace<T, "ormbr", "unmbr">('P', 'R', kIsComplex<T> ? 'C' : 'T', narrow(n), narrow(n), narrow(m), a,
                                                ofRight.data(), vh);
    vh.store(*problem.vh);
  }
  above.resize(n);
  const Scratch<Real> work(4 * n);
  BlasInt info = 0;
  blas<Real, "lasq1">(narrow(n), values.data(), above.data(), work.data(), &info);
  shareValues(call.group, values, scale, converged && info == 0, problem.values);
}

/// Leaves the signs open.
template <class T> void decompose(const Call &call, const SingularProblem<T> &problem) {
  if (problem.a.rows < problem.a.columns)
    decompose(call, problem.transposed());
  else if (problem.suitsTree(call.group))
    decomposeByTree(call, problem);
  else
    decomposeOnGrid(call, problem);
}

void singularDecompose(const Call &call) {
  withMatrixType(call.inputs, [&]<class T>(T) {
    SingularProblem<T> problem{Part<T>(call.in[1]), call.out[0].as<RealOf<T>>()};
    const int64_t count = call.out[0].size();
    if (call.out.size() > 1) {
      problem.u.emplace(call.out[1]);
      problem.vh.emplace(call.out[2]);
    }
    if (count == 0 && problem.u) {
      setIdentity(*problem.u);
      setIdentity(*problem.vh);
    }
    if (count == 0 || (!problem.suitsTree(call.group) && ranWithoutScalapack(call)))
      return;
    decompose(call, problem);
    if (problem.u)
      scaleColumns(*problem.u, fixLeadingPhases(call.group, problem.vh->transposed(), count));
  });
}

/// The triangular factor of [A B] poses the same problem.
template <class T> void solveByTree(const Call &call, const Part<T> &a, const Part<T> &b, const Part<T> &x) {
  const int64_t n = a.columns, columns = n + b.columns;
  const Scratch<T> square = compressTall(call, a.elements.data, b.elements.data, a.elements.rows, n, columns);
  const Scratch<T> solution(n * b.columns);
  if (call.group.rank == 0) {
    const Scratch<T> left(columns * n), right(columns * b.columns);
    const Strided<T> both = rowMajor(square.data(), columns, columns);
    copy(both.columnRange(0, n), rowMajor(left.data(), columns, n));
    copy(both.columnRange(n, columns), rowMajor(right.data(), columns, b.columns));
    runSerial(sdlc_routine_lstsq,
              {kComplexFlag<T>, {left.data(), {columns, n}}, {right.data(), {columns, b.columns}}, call.in[3]},
              {{solution.data(), {n, b.columns}}, call.out[1], call.out[2]}, call.team);
  }
  call.group.broadcast(solution.data(), n * b.columns * sizeof(T), 0);
  call.group.broadcast(call.out[1].data, n * sizeof(RealOf<T>), 0);
  call.group.broadcast(call.out[2].data, sizeof(int64_t), 0);
  x.keep(solution.data());
}

/// X = V diag(1 / values) U^H B, a few columns at a time. A rank keeps the columns of V^H that its rows of X need.
template <class T> void solveBySvd(const Call &call, const Part<T> &a, const Part<T> &b, const Part<T> &x) {
  using Real = RealOf<T>;
  const int64_t count = std::min(a.rows, a.columns);
  Real *values = call.out[1].as<Real>();
  int64_t &rank = *call.out[2].as<int64_t>() = 0;
  const SingularProblem<T> valuesAlone{a, values};
  if (count > 0 && !valuesAlone.suitsTree(call.group) && ranWithoutScalapack(call))
    return;
  x.fill(0);
  if (count == 0 || !allreduced(call.group, allFinite(b.elements.data, b.elements.rows * b.columns), Merge::Min))
    return markFailed(values, count);
  const Scratch<T> left(a.elements.rows * count), right(count * x.elements.rows);
  const Part<T> u(left.data(), a.ownRows(), a.rows, count),
      vh(rowMajor(right.data(), count, x.elements.rows), 0, x.top, count, a.columns);
  decompose<T>(call, {a, values, u, vh});
  const Real cutoff = usableTolerance(*call.in[3].as<Real>()) * values[0];
  rank = std::count_if(values, values + count, [=](Real value) { return value > cutoff; });
  const int64_t width = std::max<int64_t>(byGrain(1 << 18, 16) / count, 1);
  const Scratch<T> room(count * width);
  const BlasThreads threads(threadsFor(call.team, count * std::max(a.elements.rows, x.elements.rows)));
  for (int64_t first = 0; first < b.columns && rank > 0; first += width) {
    const Strided<T> strip = b.elements.block(0, first, b.elements.rows, width),
                     weights = rowMajor(room.data(), rank, strip.columns);
    multiplyByBlas('C', T{1}, u.elements.columnRange(0, rank), strip, T{0}, weights);
    allreduce(call.group, weights.data, rank * strip.columns, Merge::Add);
    weights.forEach([&](int64_t i, int64_t j) { weights(i, j) /= values[i]; });
    multiplyByBlas('C', T{1}, vh.elements.rowRange(0, rank), weights, T{0},
                   x.elements.block(0, first, x.elements.rows, width));
  }
}

} // namespace

SDLC_DEFINE_SPLIT_ROUTINE(svd, 2, 3) { singularDecompose(call); }
SDLC_DEFINE_SPLIT_ROUTINE(svdvals, 2, 1) { singularDecompose(call); }

SDLC_DEFINE_SPLIT_ROUTINE(lstsq, 4, 3) {
  withMatrixType(call.inputs, [&]<class T>(T) {
    const Part<T> a(call.in[1]), b(call.in[2]), x(call.out[0]);
    if (a.columns > 0 && isTall(call.group, a.rows, a.columns + b.columns))
      solveByTree(call, a, b, x);
    else
      solveBySvd(call, a, b, x);
  });
}

} // namespace sdlc::rt
