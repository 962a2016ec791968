#pragma once

#include "sdlc/array.h"
#include "sdlc/core/operations.h"

namespace sdlc {

/// Keeps reduced axes, with an extent of 1 that broadcasts.
inline constexpr struct KeepDims {
} keepdims;

namespace core {

template <class X> constexpr bool kIsShape = false;
template <size_t N> constexpr bool kIsShape<std::array<Index, N>> = true;

/// Extents are given one by one, or as the result of `shape()`.
template <class X>
concept Extents = ScalarLike<X> || kIsShape<X>;

template <class X> constexpr int kExtentCount = 1;
template <size_t N> constexpr int kExtentCount<std::array<Index, N>> = N;
template <class... X> constexpr int kRankOfShape = (kExtentCount<X> + ... + 0);

template <Extents... X> auto uncheckedShape(const X &...extents) {
  Values shape;
  [[maybe_unused]] auto append = [&]<class Y>(const Y &y) {
    if constexpr (kIsShape<Y>) {
      for (const Index &extent : y)
        shape.push_back(extent.value());
    } else {
      shape.push_back(indexOf(y));
    }
  };
  (append(extents), ...);
  return shape;
}

/// A shape of rank `kRankOfShape<X...>`, checked not to be negative.
template <Extents... X> auto shapeOf(const X &...extents) { return checkedShape(uncheckedShape(extents...)); }

/// A braced list of extents or shifts.
template <size_t N> Values valuesOf(const IndexArgument (&list)[N]) {
  Values values;
  for (const IndexArgument &element : list)
    values.push_back(element.value);
  return values;
}

template <size_t N> Values shapeOf(const IndexArgument (&list)[N]) { return checkedShape(valuesOf(list)); }

/// The rank that is left when `Count` axes are removed.
template <int Rank, int Count> constexpr int reducedRank() {
  static_assert(Count <= Rank, "sdlc: rank mismatch: more axes are named than the array has; name fewer, or to compare "
                               "two values write maximum(a, b) or minimum(a, b)");
  return largest({Rank - Count});
}

} // namespace core
} // namespace sdlc
