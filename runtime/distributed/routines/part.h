// What the distributed factorizations share. The functions that take a group are collectives.
#pragma once

#include "runtime/distributed/routines/blocks.h"
#include "runtime/routines/matrices.h"

namespace sdlc::rt {

/// The rectangle of a matrix that this rank holds.
template <class T> struct Part {
  /// An operand's block.
  explicit Part(const Block &block) : Part(block.as<T>(), block.own, block.extent, block.shape[1]) {}
  /// Some whole rows, in row-major order.
  Part(T *data, Interval own, int64_t rows, int64_t columns)
      : Part(rowMajor(data, own.length(), columns), own.begin, 0, rows, columns) {}
  Part(Strided<T> elements, int64_t top, int64_t left, int64_t rows, int64_t columns)
      : elements(elements), top(top), left(left), rows(rows), columns(columns) {}

  Part transposed() const { return {elements.transposed(), left, top, columns, rows}; }
  Interval ownRows() const { return {top, top + elements.rows}; }
  Interval ownColumns() const { return {left, left + elements.columns}; }
  Box box() const { return {ownRows(), ownColumns()}; }
  bool isRowMajor() const { return elements.columnStride == 1 && elements.rowStride == elements.columns; }

  /// Calls `function(i, j, element)` with the indices in the whole matrix, in the order of memory.
  template <class Function> void forEach(Function function) const {
    if (elements.columnStride == 1)
      elements.forEach([&](int64_t i, int64_t j) { function(top + i, left + j, elements(i, j)); });
    else
      elements.transposed().forEach([&](int64_t j, int64_t i) { function(top + i, left + j, elements(i, j)); });
  }
  void fill(T value) const {
    forEach([=](int64_t, int64_t, T &element) { element = value; });
  }
  /// Copies from the whole matrix in row-major order.
  void keep(T *whole) const {
    copy(rowMajor(whole, rows, columns).block(top, left, elements.rows, elements.columns), elements);
  }

  Strided<T> elements;
  int64_t top, left;
  int64_t rows, columns; ///< Of the whole matrix.
};

/// Fills `to` from the ranks' `from`, which are disjoint.
template <class T> void moveParts(Group &group, const Part<T> &from, const Part<T> &to) {
  const auto sizeOf = [](const Part<T> &part) {
    return part.isRowMajor() ? 0 : part.elements.rows * part.elements.columns;
  };
  const auto staged = [](const Part<T> &part, const Scratch<T> &room) {
    return part.isRowMajor() ? part.elements : rowMajor(room.data(), part.elements.rows, part.elements.columns);
  };
  const Scratch<T> leaving(sizeOf(from)), arriving(sizeOf(to));
  if (!from.isRowMajor())
    copy(from.elements, staged(from, leaving));
  redistribute(group, sizeof(T), staged(from, leaving).data, from.box(), staged(to, arriving).data, to.box());
  if (!to.isRowMajor())
    copy(staged(to, arriving), to.elements);
}

/// C = alpha op(A) B + beta C by BLAS, for matrices with contiguous rows. `op` is 'N', 'T' or 'C'.
template <class T>
void multiplyByBlas(char op, T alpha, const Strided<T> &a, const Strided<T> &b, T beta, const Strided<T> &c) {
  const auto pitchOf = [](const Strided<T> &x) { return narrow(std::max<int64_t>(x.rowStride, 1)); };
  // BLAS sees the transposes of all three. GEMV leaves C alone if there are no terms.
  if (c.columns == 1 && op != 'C' && b.rows > 0)
    blas<T, "gemv">(op == 'N' ? 'T' : 'N', narrow(a.columns), narrow(a.rows), alpha, a.data, pitchOf(a), b.data,
                    pitchOf(b), beta, c.data, pitchOf(c));
  else
    blas<T, "gemm">('N', op, narrow(c.columns), narrow(c.rows), narrow(b.rows), alpha, b.data, pitchOf(b), a.data,
                    pitchOf(a), beta, c.data, pitchOf(c));
}

template <class T> void setIdentity(const Part<T> &part) {
  part.forEach([](int64_t i, int64_t j, T &element) { element = i == j ? T{1} : T{0}; });
}

/// Multiplies each column j below `factors.size()` by `factors[j]`.
template <class T> void scaleColumns(const Part<T> &part, const std::vector<T> &factors) {
  if (std::ranges::any_of(factors, [](T factor) { return factor != T{1}; }))
    part.forEach([count = std::ssize(factors), factor = factors.data()](int64_t, int64_t j, T &element) {
      if (j < count)
        element *= factor[j];
    });
}

/// Turns each of the first `count` columns, which are unit vectors, so that its `leadingPhase` is 1. Returns the
/// phases that they had.
template <class T> std::vector<T> fixLeadingPhases(Group &group, const Part<T> &vectors, int64_t count) {
  std::vector<RealOf<T>> largest(vectors.columns);
  vectors.forEach([&](int64_t, int64_t j, T x) { largest[j] = std::max<RealOf<T>>(largest[j], std::norm(x)); });
  allreduce(group, largest.data(), count, Merge::Max);
  std::vector<int64_t> leaders(vectors.columns, vectors.rows - 1);
  vectors.forEach([&](int64_t i, int64_t j, T x) {
    if (i < leaders[j] && std::norm(x) >= kNearlyLargest * largest[j])
      leaders[j] = i;
  });
  allreduce(group, leaders.data(), count, Merge::Min);
  std::vector<T> phases(count), turns(count);
  for (int64_t j = vectors.left; j < std::min(count, vectors.ownColumns().end); ++j)
    if (leaders[j] >= vectors.top && leaders[j] < vectors.ownRows().end)
      phases[j] = phaseOf(vectors.elements(leaders[j] - vectors.top, j - vectors.left));
  allreduce(group, phases.data(), count, Merge::Add);
  std::ranges::transform(phases, turns.begin(), conjugate<T>);
  scaleColumns(vectors, turns);
  return phases;
}

/// The first operand of a factorization.
template <class T> constexpr int64_t kComplexFlag = kIsComplex<T>;

} // namespace sdlc::rt
