// Triangular factors, and solves with them.

#include "runtime/routines/triangular.h"

#include "runtime/distributed/routines/cyclic.h"

namespace sdlc::rt {
namespace {

constexpr int64_t kBlock = 128, kPanel = 256;

/// Substitution on the rows where they lie, one panel of unknowns after another. That beats ScaLAPACK with few
/// right-hand sides, and where every rank has a panel of rows or more.
template <class T> class Substitution {
public:
  explicit Substitution(const Call &call)
      : call(call), triangle(call.inputs), t(call.in[1]), x(call.out[0]),
        forward(triangle.lower != triangle.transposed),
        size(byGrain(std::clamp<int64_t>((1 << 20) / x.columns, 1, kPanel), 2)), panel(size * x.columns),
        corner(size * size) {}

  void run() const {
    const BlasThreads threads(threadsFor(call.team, t.elements.rows * size * x.columns / 32));
    std::copy_n(call.in[2].as<T>(), x.elements.rows * x.columns, x.elements.data);
    const Cuts cuts(call.group, call.in[1]);
    for (int64_t done = 0; done < t.rows;) {
      const int64_t next = forward ? done : t.rows - 1 - done;
      const int owner = cuts.ownerOf(next);
      const Interval unknowns =
          intersection(cuts[owner], forward ? Interval{next, next + size} : Interval{next + 1 - size, next + 1});
      solvePanel(unknowns, owner);
      done += unknowns.length();
    }
  }

private:
  void solvePanel(Interval unknowns, int owner) const {
    const int64_t count = unknowns.length();
    const Strided<T> shared = rowMajor(panel.data(), count, x.columns);
    // The triangle's part of the panel's columns: rows that wait for these unknowns or, if it is transposed, solved
    // ones.
    const auto placeOf = [&](int64_t row) { return std::clamp<int64_t>(row - t.top, 0, t.elements.rows); };
    const Interval others =
        triangle.lower ? Interval{placeOf(unknowns.end), t.elements.rows} : Interval{0, placeOf(unknowns.begin)};
    const Strided<T> strip = t.elements.block(others.begin, unknowns.begin, others.length(), count),
                     ofOthers = x.elements.block(others.begin, 0, others.length());
    const bool owns = owner == call.group.rank;
    if (owns)
      copy(x.elements.block(unknowns.begin - t.top, 0, count), shared);
    if (triangle.transposed) {
      multiplyByBlas('T', T{-1}, strip, ofOthers, owns ? T{1} : T{0}, shared);
      allreduce(call.group, panel.data(), count * x.columns, Merge::Add);
    }
    if (owns) {
      T *solved = &x.elements(unknowns.begin - t.top, 0);
      copy(t.elements.block(unknowns.begin - t.top, unknowns.begin, count, count),
           rowMajor(corner.data(), count, count));
      runSerial(sdlc_routine_solve_triangular,
                {call.in[0],
                 {corner.data(), {count, count}},
                 {panel.data(), {count, x.columns}},
                 call.in[3],
                 call.in[4],
                 call.in[5]},
                {{solved, {count, x.columns}}}, call.team);
      std::copy_n(solved, count * x.columns, panel.data());
    }
    if (!triangle.transposed) {
      call.group.broadcast(panel.data(), count * x.columns * sizeof(T), owner);
      multiplyByBlas('N', T{-1}, strip, shared, T{1}, ofOthers);
    }
  }

  const Call &call;
  Triangle triangle;
  Part<T> t, x;
  bool forward;
  int64_t size;
  Scratch<T> panel, corner;
};

} // namespace

SDLC_DEFINE_SPLIT_ROUTINE(cholesky, 2, 1) {
  if (ranWithoutScalapack(call))
    return;
  withMatrixType(call.inputs, [&]<class T>(T) {
    const Part<T> a(call.in[1]), l(call.out[0]);
    const ProcessGrid grid(call, a.rows, a.rows, kBlock);
    const Cyclic<T> factor(grid, a);
    BlasInt info = 0;
    grid.call<T, "potrf">('L', narrow(a.rows), factor, &info);
    if (allreduced(call.group, std::abs(info), Merge::Max) != 0)
      return l.fill(NAN);
    factor.store(l);
    for (int64_t i = 0; i < l.elements.rows; ++i)
      std::fill(&l.elements(i, l.top + i + 1), &l.elements(i, l.columns), T{0});
  });
}

/// Like the serial routine, it factors the transpose.
SDLC_DEFINE_SPLIT_ROUTINE(lu, 2, 3) {
  if (ranWithoutScalapack(call))
    return;
  withMatrixType(call.inputs, [&]<class T>(T) {
    const int64_t n = call.in[1].extent;
    const ProcessGrid grid(call, n, n, kBlock);
    const Cyclic<T> factors(grid, Part<T>(call.in[1]).transposed());
    std::vector<BlasInt> own(factors.local.rows + grid.rows.block), pivots(n), order(n);
    BlasInt info = 0; // A zero pivot stays on the diagonal, where the caller looks for it.
    grid.call<T, "getrf">(narrow(n), narrow(n), factors, own.data(), &info);
    for (int64_t i = 0; i < factors.local.rows; ++i)
      pivots[grid.rows.indexAt(i, grid.rowOf(call.group.rank))] = own[i];
    allreduce(call.group, pivots.data(), n, Merge::Max);
    describeExchanges(pivots.data(), n, order.data(), call.out[1].as<int64_t>(), call.out[2].as<int32_t>());
    factors.store(Part<T>(call.out[0]).transposed());
  });
}

SDLC_DEFINE_SPLIT_ROUTINE(solve_triangular, 6, 1) {
  if (call.out[0].wholeBytes() == 0)
    return;
  withMatrixType(call.inputs, [&]<class T>(T) {
    const Part<T> t(call.in[1]), x(call.out[0]);
    if (x.columns < byGrain(kBlock, 4) || t.rows / call.group.size >= byGrain(kPanel, 1 << 30) ||
        call.fitsIn(byGrain(2 << 20, 0)) || !hasScalapack(call.group))
      return Substitution<T>(call).run();
    const Triangle triangle(call.inputs);
    const ProcessGrid grid(call, x.rows, std::max(x.rows, x.columns), kBlock);
    const Cyclic<T> matrix(grid, t), solution(grid, Part<T>(call.in[2]));
    grid.call<T, "trsm">('L', triangle.lower ? 'L' : 'U', triangle.transposed ? 'T' : 'N',
                         triangle.unitDiagonal ? 'U' : 'N', narrow(x.rows), narrow(x.columns), T{1}, matrix, solution);
    solution.store(x);
  });
}

} // namespace sdlc::rt
