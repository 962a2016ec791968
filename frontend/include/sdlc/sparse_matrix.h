#pragma once

#include "sdlc/array.h"
#include "sdlc/core/operations.h"

namespace sdlc {
namespace core {

/// The variables of a sparse matrix.
class SparseVariable {
public:
  explicit SparseVariable(const SparseValue &A);
  SparseVariable(const SparseVariable &) = default;
  SparseVariable &operator=(const SparseVariable &other);
  SparseValue get() const;

private:
  Variable rows, columns, offsets, indices, entries;
  bool transposed;
};

SparseValue emptySparse(DType type);
/// The row (axis 0) or column (axis 1) of each entry, in row-major order.
Value entryCoordinates(const SparseValue &A, int axis);
SparseValue submatrix(SparseValue A, const Subscript &rows, const Subscript &columns);

} // namespace core

/// A variable that holds a sparse matrix: a pattern, and a value for each of its entries.
template <class T> class Sparse {
public:
  using value_type = T;
  static constexpr int rank = 2;
  static constexpr core::DType dtype = core::dtypeOf<T>;

  Sparse() : variable(core::emptySparse(dtype)) {}
  /// Wraps a value of the core, and casts its entries to `T`.
  explicit Sparse(const core::SparseValue &A)
      : variable({A.rows, A.columns, A.offsets, A.indices, core::cast(A.entries, dtype), A.transposed}) {}

  Index shape(int axis) const { return Index(value().extent(axis)); }
  std::array<Index, 2> shape() const { return {shape(0), shape(1)}; }
  Index nnz() const { return Index(value().entries.extent(0)); }
  // One element per entry, in row-major order.
  Vector<T> data() const { return Vector<T>(core::rowMajor(value()).entries); }
  Vector<int64_t> row() const { return Vector<int64_t>(core::entryCoordinates(value(), 0)); }
  Vector<int64_t> col() const { return Vector<int64_t>(core::entryCoordinates(value(), 1)); }

  /// Picks rows and columns by slices, index vectors or masks. The result is `const`, as assigning to it would change
  /// nothing.
  template <class Rows, class Columns = slice>
  const Sparse operator()(const Rows &rows, const Columns &columns = {}) const {
    constexpr core::RankEffect kRows = core::rankEffect<Rows>(), kColumns = core::rankEffect<Columns>();
    static_assert(kRows.valid && kColumns.valid && kRows.consumed == 1 && kColumns.consumed == 1 &&
                      kRows.added + kRows.gathered == 1 && kColumns.added + kColumns.gathered == 1 &&
                      kRows.added + kColumns.added > 0,
                  "sdlc: a sparse matrix takes slices, and at most one index vector or mask; write A(slice(i, i + 1)) "
                  "for one row, A(I)(slice(), J) for a submatrix, or filter(A, mask) for some entries");
    return Sparse(core::submatrix(value(), core::subscriptOf(rows), core::subscriptOf(columns)));
  }

  /// The current value, for the core.
  core::SparseValue value() const { return variable.get(); }

private:
  core::SparseVariable variable;
};

/// Costs nothing until an operation needs the rows of the result.
template <class T> Sparse<T> transpose(const Sparse<T> &A) {
  core::SparseValue flipped = A.value();
  flipped.transposed = !flipped.transposed;
  return Sparse<T>(flipped);
}
template <class T> Sparse<T> matrix_transpose(const Sparse<T> &A) { return transpose(A); }

template <class T, class U, int Rank> auto matmul(const Sparse<T> &A, const Array<U, Rank> &b) {
  static_assert(Rank == 1 || Rank == 2, "sdlc: rank mismatch: a sparse matrix multiplies a vector or a matrix");
  return Array<core::Promoted<T, U>, Rank>(core::matmul(A.value(), b.value()));
}
template <class T, int Rank, class U> auto matmul(const Array<T, Rank> &a, const Sparse<U> &B) {
  static_assert(Rank == 1 || Rank == 2, "sdlc: rank mismatch: a sparse matrix multiplies a vector or a matrix");
  return Array<core::Promoted<T, U>, Rank>(core::matmul(a.value(), B.value()));
}
template <class T, class U, int Rank> auto dot(const Sparse<T> &A, const Array<U, Rank> &b) { return matmul(A, b); }
template <class T, int Rank, class U> auto dot(const Array<T, Rank> &a, const Sparse<U> &B) { return matmul(a, B); }

} // namespace sdlc
