#include "sdlc/sparse_matrix.h"
#include "contraction.h"

namespace sdlc::core {
namespace {

/// The product that sums over axis `summed` of `A`. A dense matrix is on the right if that is 1, and else on the left.
Value sparseProduct(const SparseValue &A, int summed, Value dense) {
  auto arrange = [&](Value ofSparse, Value other) {
    return dense.rank() == 1 ? Values{ofSparse} : summed == 1 ? Values{ofSparse, other} : Values{other, ofSparse};
  };
  if (summed == 1)
    same("matmul", axisOf(A, 1, "the left operand"), axisOf(dense, 0, "the right operand"));
  else
    same("matmul", axisOf(dense, -1, "the left operand"), axisOf(A, 0, "the right operand"));
  Values inner = dense.rank() == 1 ? Values{} : Values{dense.extent(summed)};
  DType type = realOf(promote(A.entries.dtype(), dense.dtype()));
  return bilinear(A.entries, dense, [&](Value entries, Value b) {
    Value zeros = full(cast(0, type), arrange(A.extent(1 - summed), dense.shape()[dense.rank() == 1 ? 0 : summed]));
    return mapAlong(A, inner, zeros, [&](const Values &i) {
      Value entry = cast(entries.at({i.back()}), type);
      return Store{Combiner::Add, entry * cast(b.at(arrange(i[summed], i[2])), type), arrange(i[1 - summed], i[2])};
    });
  });
}

} // namespace

Value matmul(const SparseValue &A, Value b) { return sparseProduct(A, 1, b); }
Value matmul(Value a, const SparseValue &B) { return sparseProduct(B, 0, a); }

SparseVariable::SparseVariable(const SparseValue &A)
    : rows(asIndex(A.rows)), columns(asIndex(A.columns)), offsets(A.offsets), indices(A.indices), entries(A.entries),
      transposed(A.transposed) {}

SparseVariable &SparseVariable::operator=(const SparseVariable &other) { // NOLINT(bugprone-unhandled-self-assignment)
  SparseValue A = other.get();
  // The flag is not part of the compiled program, so it cannot change under compiled control flow.
  if (A.transposed != transposed && tracer().regions.size() > 1)
    A = flipStorage(A);
  rows.set(asIndex(A.rows));
  columns.set(asIndex(A.columns));
  offsets.set(A.offsets);
  indices.set(A.indices);
  entries.set(A.entries);
  transposed = A.transposed;
  return *this;
}

SparseValue SparseVariable::get() const {
  return {rows.get(), columns.get(), offsets.get(), indices.get(), entries.get(), transposed};
}

SparseValue flipStorage(const SparseValue &A) {
  require(A.rows <= INT32_MAX, "transpose: the result would have {} columns, but a sparse matrix has fewer than 2^31",
          {A.rows});
  Values count = A.entries.shape();
  Values flipped = call("sparse_transpose", CallKind::Serial, {A.offsets, A.indices, A.entries},
                        {{DType::Int64, {A.columns + 1}}, {DType::Int32, count}, {A.entries.dtype(), count}});
  return {A.columns, A.rows, flipped[0], flipped[1], flipped[2], !A.transposed};
}

SparseValue emptySparse(DType type) {
  return {0, 0, full(asIndex(0), {1}), full(cast(0, DType::Int32), {0}), full(cast(0, type), {0})};
}

Value entryCoordinates(const SparseValue &A, int axis) {
  SparseValue csr = rowMajor(A);
  if (axis == 1)
    return asIndex(csr.indices);
  return mapAlong(csr, {}, empty(DType::Int64, csr.entries.shape()),
                  [](const Values &i) { return Store{Combiner::Assign, i[0], {i[2]}}; });
}

} // namespace sdlc::core
