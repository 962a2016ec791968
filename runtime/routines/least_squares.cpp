#include "runtime/routines/least_squares.h"

#include <vector>

namespace sdlc::rt {
namespace {

/// The column-major matrix [A B], or one with the same Gram matrix and so the same least-squares solutions.
template <class T> class Stack {
public:
  Stack(int64_t capacity, int64_t columns) : capacity(capacity), columns(columns), elements(capacity * columns) {}

  /// Appends rows of two row-major matrices. Whenever they fill the stack, they give way to their triangular factor.
  void append(T *a, int64_t n, T *b, int64_t count) {
    for (int64_t done = 0; done < count;) {
      if (rows == capacity)
        compress();
      const int64_t height = std::min(capacity - rows, count - done);
      const Strided<T> fresh{column(0) + rows, height, columns, 1, capacity};
      copy(rowMajor(a + done * n, height, n), fresh.columnRange(0, n));
      copy(rowMajor(b + done * (columns - n), height, columns - n), fresh.columnRange(n, columns));
      rows += height;
      done += height;
    }
  }

  void append(Stack &other) {
    compress();
    other.compress();
    for (int64_t j = 0; j < columns; ++j)
      std::copy_n(other.column(j), other.rows, column(j) + rows);
    rows += other.rows;
  }

  void compress() {
    if (rows <= columns)
      return;
    const BlasInt block = narrow(std::min<int64_t>(columns, 32));
    const Scratch<T> scalars(block * columns), work(block * columns);
    BlasInt info = 0;
    blas<T, "geqrt">(narrow(rows), narrow(columns), block, column(0), narrow(capacity), scalars.data(), block,
                     work.data(), &info);
    rows = columns;
    for (int64_t j = 0; j < columns; ++j)
      std::fill(column(j) + j + 1, column(j) + rows, T{0});
  }

  T *column(int64_t j) const { return elements.data() + j * capacity; }

  int64_t rows = 0, capacity, columns;

private:
  Scratch<T> elements;
};

/// LAPACK's GELSD, which leaves the solutions in place of B.
template <class T>
bool solveBySvd(const Stack<T> &stack, int64_t n, RealOf<T> tolerance, RealOf<T> *values, int64_t &rank) {
  Scratch<T> work(1);
  Scratch<RealOf<T>> reals(1);
  Scratch<BlasInt> integers(1);
  BlasInt info = 0, found = 0;
  const auto call = [&](BlasInt workSize, auto... realWork) {
    blas<T, "gelsd">(narrow(stack.rows), narrow(n), narrow(stack.columns - n), stack.column(0), narrow(stack.capacity),
                     stack.column(n), narrow(stack.capacity), values, tolerance, &found, work.data(), workSize,
                     realWork..., integers.data(), &info);
  };
  const auto run = [&](BlasInt workSize) { kIsComplex<T> ? call(workSize, reals.data()) : call(workSize); };
  run(-1);
  const BlasInt workSize = workspaceSize(work[0]);
  work = Scratch<T>(workSize);
  reals = Scratch<RealOf<T>>(kIsComplex<T> ? workspaceSize(reals[0]) : 0);
  integers = Scratch<BlasInt>(integers[0]);
  run(workSize);
  rank = found;
  return info == 0;
}

/// [A B] itself or, if it is tall, its triangular factor. Each thread then factors its rows a cache-sized block at a
/// time.
template <class T> Stack<T> stackOf(T *a, T *b, int64_t m, int64_t n, int64_t columns, Team *team) {
  const int64_t blockRows = std::max<int64_t>(8 * columns, (256 << 10) / sizeof(T) / columns);
  const auto parts = static_cast<int>(std::clamp<int64_t>(m / blockRows, 1, threadsFor(team, m * columns)));
  std::vector<Stack<T>> stacks;
  for (int part = 0; part < parts; ++part)
    stacks.emplace_back(std::min(std::max(m, n), blockRows), columns);
  forParts(team, parts, m, [&](int part, int64_t begin, int64_t end) {
    stacks[part].append(a + begin * n, n, b + begin * (columns - n), end - begin);
    if (m >= 2 * columns)
      stacks[part].compress();
  });
  for (int part = 1; part < parts; ++part)
    stacks[0].append(stacks[part]);
  return std::move(stacks[0]);
}

} // namespace

template <class T> void compressRows(T *a, T *b, int64_t m, int64_t n, int64_t columns, T *r, Team *team) {
  const BlasThreads threads(1);
  Stack<T> stack = stackOf(a, b, m, n, columns, team);
  stack.compress();
  copy(Strided<T>{stack.column(0), stack.rows, columns, 1, stack.capacity}, rowMajor(r, stack.rows, columns));
}

#define SDLC_INSTANTIATE(T) template void compressRows(T *, T *, int64_t, int64_t, int64_t, T *, Team *);
SDLC_FOR_MATRIX_TYPES(SDLC_INSTANTIATE)

/// (complex, A, B, tolerances) -> the X of least norm that minimises |A X - B|, the singular values of A, and its rank.
/// Singular values up to the tolerance times the largest count as zero. Tolerances and ranks have a last axis of 1.
SDLC_DEFINE_ROUTINE(lstsq) {
  forMatrices(inputs, team, [&]<class T>(Matrices<T> a, int64_t begin, int64_t end) {
    using Real = RealOf<T>;
    const Matrices<T> b(inputs[2]), x(outputs[0]);
    const int64_t m = a.rows, n = a.columns, count = std::min(m, n);
    const Scratch<T> zeros(b.columns == 0 ? m : 0); // LAPACK wants a right-hand side.
    std::fill_n(zeros.data(), b.columns == 0 ? m : 0, T{0});
    for (int64_t k = begin; k < end; ++k) {
      Real *values = outputs[1].as<Real>() + k * count;
      int64_t &rank = outputs[2].as<int64_t>()[k] = 0;
      std::fill_n(x[k], x.size(), T{0});
      if (count == 0)
        continue;
      const Stack<T> stack = stackOf(a[k], b.columns == 0 ? zeros.data() : b[k], m, n,
                                     n + std::max<int64_t>(b.columns, 1), a.count == 1 ? team : nullptr);
      bool finite = true;
      for (int64_t j = 0; j < stack.columns; ++j)
        finite &= allFinite(stack.column(j), stack.rows);
      if (!finite || !solveBySvd(stack, n, usableTolerance(inputs[3].as<Real>()[k]), values, rank))
        markFailed(values, count);
      else
        copy(Strided<T>{stack.column(n), n, x.columns, 1, stack.capacity}, rowMajor(x[k], n, x.columns));
    }
  });
}

} // namespace sdlc::rt
