#pragma once

#include "sdlc/axes.h"

#include <tuple>

namespace sdlc {

/// Swaps the last two axes. A vector stays as it is.
template <class T, int Rank> auto transpose(const Array<T, Rank> &x) {
  return Array<T, Rank>(core::transpose(x.value()));
}
template <class T, int Rank> auto matrix_transpose(const Array<T, Rank> &x) {
  static_assert(Rank >= 2, "sdlc: rank mismatch: matrix_transpose takes a matrix or a stack of matrices");
  return transpose(x);
}

template <class T, int Rank, int Count> auto permute_dims(const Array<T, Rank> &x, const int (&axes)[Count]) {
  static_assert(Count == Rank, "sdlc: rank mismatch: permute_dims needs each axis of the array once");
  return Array<T, Rank>(core::permuteDims(x.value(), {axes, axes + Count}));
}
template <class T, int Rank> auto moveaxis(const Array<T, Rank> &x, int source, int destination) {
  return Array<T, Rank>(core::moveAxis(x.value(), source, destination));
}
template <class T, int Rank, int Count>
auto moveaxis(const Array<T, Rank> &x, const int (&sources)[Count], const int (&destinations)[Count]) {
  return Array<T, Rank>(core::moveAxes(x.value(), {sources, sources + Count}, {destinations, destinations + Count}));
}

template <class T, int Rank, int Count> auto transpose(const Array<T, Rank> &x, const int (&axes)[Count]) {
  return permute_dims(x, axes);
}
template <class T, int Rank> auto swapaxes(const core::Yielding<T, Rank> &x, int a, int b) {
  core::Axes order = core::allAxes(Rank);
  std::swap(order[core::normalizeAxis(a, Rank)], order[core::normalizeAxis(b, Rank)]);
  return Array<T, Rank>(core::permuteDims(x.array().value(), order));
}

/// `reshape(x, m, n)`, `reshape(x, {m, n})` or `reshape(x, y.shape())`. One extent may be the literal -1.
template <class T, int Rank, core::Extents... N> auto reshape(const Array<T, Rank> &x, const N &...extents) {
  return Array<T, core::kRankOfShape<N...>>(core::reshape(x.value(), core::uncheckedShape(extents...)));
}
template <class T, int Rank, size_t Count>
auto reshape(const Array<T, Rank> &x, const core::IndexArgument (&extents)[Count]) {
  return Array<T, Count>(core::reshape(x.value(), core::valuesOf(extents)));
}
template <class T, int Rank> auto ravel(const Array<T, Rank> &x) { return Vector<T>(core::flatten(x.value())); }
template <class T, int Rank> auto flatten(const core::Yielding<T, Rank> &x) { return ravel(x.array()); }

template <class T, int Rank> auto expand_dims(const Array<T, Rank> &x, int axis = 0) {
  return Array<T, Rank + 1>(core::expandDims(x.value(), axis));
}
template <class T, int Rank, int Count> auto expand_dims(const Array<T, Rank> &x, const int (&axes)[Count]) {
  return Array<T, Rank + Count>(core::expandDims(x.value(), core::Axes(axes, axes + Count)));
}
template <class T, int Rank, int Count> auto squeeze(const Array<T, Rank> &x, const int (&axes)[Count]) {
  return Array<T, core::reducedRank<Rank, Count>()>(core::squeeze(x.value(), {axes, axes + Count}));
}
template <class T, int Rank> auto squeeze(const Array<T, Rank> &) {
  static_assert(core::kNever<T>, "sdlc: a rank must be known while compiling, so name the axis: squeeze(x, 1)");
}
template <class T, int Rank> auto squeeze(const Array<T, Rank> &x, int axis) { return squeeze<T, Rank, 1>(x, {axis}); }

template <Operand X, core::Extents... N> auto broadcast_to(const X &x, const N &...extents) {
  return Array<result_type<X>, core::kRankOfShape<N...>>(
      core::broadcastTo(core::valueOf(x), core::shapeOf(extents...)));
}
template <Operand X, size_t Count> auto broadcast_to(const X &x, const core::IndexArgument (&extents)[Count]) {
  return Array<result_type<X>, Count>(core::broadcastTo(core::valueOf(x), core::shapeOf(extents)));
}
template <size_t... Rank> auto broadcast_shapes(const std::array<Index, Rank> &...shapes) {
  core::Values common = core::broadcastShapes("broadcast_shapes", {core::uncheckedShape(shapes)...});
  std::array<Index, core::largest({Rank...})> extents;
  for (size_t axis = 0; axis < common.size(); ++axis)
    extents[axis] = Index(common[axis]);
  return extents;
}
template <ArrayLike... X> auto broadcast_arrays(const X &...x) {
  core::Values shape = core::broadcastShapes("broadcast_arrays", {x.value().shape()...});
  return std::tuple{Array<result_type<X>, array_of<X...>::rank>(core::broadcastTo(x.value(), shape))...};
}

template <class T, int Rank> auto flip(const Array<T, Rank> &x) {
  return Array<T, Rank>(core::flip(x.value(), core::allAxes(Rank)));
}
template <class T, int Rank> auto flip(const Array<T, Rank> &x, int axis) {
  return Array<T, Rank>(core::flip(x.value(), {axis}));
}
template <class T, int Rank, int Count> auto flip(const Array<T, Rank> &x, const int (&axes)[Count]) {
  return Array<T, Rank>(core::flip(x.value(), {axes, axes + Count}));
}

template <class T, int Rank> auto roll(const Array<T, Rank> &x, core::IndexArgument shift, int axis) {
  return Array<T, Rank>(core::roll(x.value(), {shift.value}, {axis}));
}
template <class T, int Rank> auto roll(const Array<T, Rank> &x, core::IndexArgument shift) {
  core::Value flat = roll(ravel(x), shift, 0).value();
  return Array<T, Rank>(Rank == 1 ? flat : core::reinterpretShape(flat, x.value().shape()));
}
template <class T, int Rank, size_t Count>
auto roll(const Array<T, Rank> &x, core::IndexArgument shift, const int (&axes)[Count]) {
  return Array<T, Rank>(core::roll(x.value(), core::Values(Count, shift.value), {axes, axes + Count}));
}
template <class T, int Rank, size_t Count>
auto roll(const Array<T, Rank> &x, const core::IndexArgument (&shifts)[Count], const int (&axes)[Count]) {
  return Array<T, Rank>(core::roll(x.value(), core::valuesOf(shifts), {axes, axes + Count}));
}

template <class T, int Rank, size_t Count>
auto tile(const Array<T, Rank> &x, const core::IndexArgument (&counts)[Count]) {
  return Array<T, core::largest({Rank, Count})>(core::tile(x.value(), core::valuesOf(counts)));
}
template <class T, int Rank, ScalarLike... N> auto tile(const Array<T, Rank> &x, const N &...counts) {
  return tile<T, Rank, sizeof...(N)>(x, {counts...});
}

template <class T, int Rank> auto repeat(const Array<T, Rank> &x, core::IndexArgument count, int axis) {
  return Array<T, Rank>(core::repeat(x.value(), count.value, axis));
}
template <class T, int Rank> auto repeat(const Array<T, Rank> &x, core::IndexArgument count) {
  return repeat(ravel(x), count, 0);
}

namespace core {

/// One width for all sides, `{before, after}` for all axes, or one such pair for each axis.
struct PadWidths {
  struct Pair {
    Pair(IndexArgument before, IndexArgument after) : values{before.value, after.value} {}
    Value values[2];
  };
  template <ScalarLike X> PadWidths(const X &width) : values(2, indexOf(width)) {} // NOLINT
  PadWidths(IndexArgument before, IndexArgument after) : values{before.value, after.value} {}
  PadWidths(std::initializer_list<Pair> pairs) {
    for (const Pair &pair : pairs)
      values.insert(values.end(), pair.values, pair.values + 2);
  }
  Values values;
};

} // namespace core

/// The modes are NumPy's "constant", "edge", "wrap", "reflect" and "symmetric".
template <class T, int Rank, Operand X = int>
auto pad(const Array<T, Rank> &x, const core::PadWidths &widths, const std::string &mode = "constant",
         const X &constant = 0) {
  static_assert(rank_of<X> == 0, "sdlc: rank mismatch: pad fills with a scalar");
  return Array<T, Rank>(core::pad(x.value(), widths.values, mode, core::valueOf(constant)));
}

/// Along the last two axes.
template <class T, int Rank> auto diagonal(const Array<T, Rank> &x, core::IndexArgument offset = 0) {
  return Array<T, core::reducedRank<Rank, 2>() + 1>(core::diagonal(x.value(), offset.value));
}
template <class T> Vector<T> diag(const Matrix<T> &x, core::IndexArgument offset = 0) { return diagonal(x, offset); }
template <class T> Matrix<T> diag(const Vector<T> &x, core::IndexArgument offset = 0) {
  return Matrix<T>(core::diagonalMatrix(x.value(), offset.value));
}

} // namespace sdlc
