#pragma once

#include "sdlc/axes.h"
#include "sdlc/core/sorting.h"

namespace sdlc {

enum class Direction { Ascending, Descending };
inline constexpr Direction ascending = Direction::Ascending, descending = Direction::Descending;
enum class Side { Left, Right };
inline constexpr Side side_left = Side::Left, side_right = Side::Right;
inline constexpr struct IncludeInitial {
} include_initial;

template <class T, int Rank> auto sort(const Array<T, Rank> &x, int axis = -1, Direction direction = ascending) {
  return Array<T, Rank>(core::sort(x.value(), axis, direction == descending));
}
template <class T, int Rank> auto sort(const Array<T, Rank> &x, Direction direction) { return sort(x, -1, direction); }

template <class T, int Rank> auto argsort(const Array<T, Rank> &x, int axis = -1, Direction direction = ascending) {
  return Array<int64_t, Rank>(core::argsort(x.value(), axis, direction == descending));
}
template <class T, int Rank> auto argsort(const Array<T, Rank> &x, Direction direction) {
  return argsort(x, -1, direction);
}

template <class T, int Rank> struct TopK {
  Array<T, Rank> values;
  Array<int64_t, Rank> indices;
};

/// The first `k` elements of a stable sort along `axis`: the largest, or with `ascending` the smallest.
template <class T, int Rank, ScalarLike K>
TopK<T, Rank> top_k(const Array<T, Rank> &x, const K &k, int axis = -1, Direction direction = descending) {
  core::Values best = core::topK(x.value(), core::indexOf(k), axis, direction == ascending);
  return {Array<T, Rank>(best[0]), Array<int64_t, Rank>(best[1])};
}
template <class T, int Rank, ScalarLike K> auto top_k(const Array<T, Rank> &x, const K &k, Direction direction) {
  return top_k(x, k, -1, direction);
}

// A full sort is one valid partition, whatever the place. `top_k` is faster where only the front is wanted.
template <class T, int Rank, ScalarLike K> auto partition(const core::Yielding<T, Rank> &x, const K &, int axis = -1) {
  return sort(x.array(), axis);
}
template <class T, int Rank, ScalarLike K>
auto argpartition(const core::Yielding<T, Rank> &x, const K &, int axis = -1) {
  return argsort(x.array(), axis);
}

// Without an axis, NumPy's short names flatten their operand, and the standard's long ones take only vectors.
#define SDLC_CUMULATIVE(name, shortName, combiner)                                                                     \
  template <class T, int Rank, std::same_as<IncludeInitial>... Initial>                                                \
  auto name(const Array<T, Rank> &x, int axis, Initial...) {                                                           \
    return Array<core::SummedOf<T>, Rank>(                                                                             \
        core::cumulative(core::Combiner::combiner, x.value(), axis, sizeof...(Initial) > 0));                          \
  }                                                                                                                    \
  template <class T, int Rank, std::same_as<IncludeInitial>... Initial>                                                \
  auto name(const Array<T, Rank> &x, Initial... initial) {                                                             \
    static_assert(Rank == 1, "sdlc: rank mismatch: " #name " needs an axis, unless its operand is a vector");          \
    return name(x, 0, initial...);                                                                                     \
  }                                                                                                                    \
  template <class T, int Rank> auto shortName(const Array<T, Rank> &x, int axis) { return name(x, axis); }             \
  template <class T, int Rank> auto shortName(const Array<T, Rank> &x) {                                               \
    return name(Vector<T>(core::flatten(x.value())));                                                                  \
  }
SDLC_CUMULATIVE(cumulative_sum, cumsum, Add)
SDLC_CUMULATIVE(cumulative_prod, cumprod, Mul)
#undef SDLC_CUMULATIVE

/// One vector of coordinates per axis: `auto [rows, columns] = nonzero(A)`.
template <class T, int Rank> auto nonzero(const Array<T, Rank> &x) {
  static_assert(Rank > 0, "sdlc: rank mismatch: nonzero needs an array, not a scalar");
  core::Values coordinates = core::nonzero(x.value());
  std::array<Vector<int64_t>, Rank> result;
  for (int axis = 0; axis < Rank; ++axis)
    result[axis] = Vector<int64_t>(coordinates[axis]);
  return result;
}
template <class T, int Rank> Vector<int64_t> flatnonzero(const Array<T, Rank> &x) {
  return Vector<int64_t>(core::nonzero(core::flatten(x.value()))[0]);
}

template <class T, int Rank> struct UniqueAll {
  Vector<T> values;
  Vector<int64_t> indices;
  Array<int64_t, Rank> inverse_indices;
  Vector<int64_t> counts;
};
template <class T> struct UniqueCounts {
  Vector<T> values;
  Vector<int64_t> counts;
};
template <class T, int Rank> struct UniqueInverse {
  Vector<T> values;
  Array<int64_t, Rank> inverse_indices;
};

template <class T, int Rank> UniqueAll<T, Rank> unique_all(const Array<T, Rank> &x) {
  core::Values parts = core::unique(x.value());
  return {Vector<T>(parts[0]), Vector<int64_t>(parts[1]), Array<int64_t, Rank>(parts[2]), Vector<int64_t>(parts[3])};
}
template <class T, int Rank> UniqueCounts<T> unique_counts(const Array<T, Rank> &x) {
  UniqueAll<T, Rank> parts = unique_all(x);
  return {parts.values, parts.counts};
}
template <class T, int Rank> UniqueInverse<T, Rank> unique_inverse(const Array<T, Rank> &x) {
  UniqueAll<T, Rank> parts = unique_all(x);
  return {parts.values, parts.inverse_indices};
}
template <class T, int Rank> Vector<T> unique_values(const Array<T, Rank> &x) { return unique_all(x).values; }
/// NumPy's, which keeps one NaN where the standard's functions keep all.
template <class T, int Rank> Vector<T> unique(const Array<T, Rank> &x) {
  return Vector<T>(core::unique(x.value(), true)[0]);
}

template <class T, int Rank, Operand X>
auto searchsorted(const Array<T, Rank> &sorted, const X &values, Side side = side_left) {
  static_assert(Rank == 1, "sdlc: rank mismatch: searchsorted searches a vector");
  return Array<int64_t, rank_of<X>>(core::searchsorted(sorted.value(), core::valueOf(values), side == side_right));
}

template <Operand X, ArrayLike Members> auto isin(const X &x, const Members &members) {
  return Array<bool, rank_of<X>>(core::isin(core::valueOf(x), members.value()));
}

template <std::integral I, class W, ScalarLike N = int>
auto bincount(const Vector<I> &x, const Vector<W> &weights, const N &minlength = 0) {
  return Vector<core::FloatingOf<W>>(core::bincount(
      x.value(), core::cast(weights.value(), core::floatingOf(weights.dtype)), core::indexOf(minlength)));
}
template <std::integral I, ScalarLike N = int> auto bincount(const Vector<I> &x, const N &minlength = 0) {
  return Vector<int64_t>(core::bincount(x.value(), core::cast(1, core::DType::Int64), core::indexOf(minlength)));
}

template <class T, int Rank, std::integral I> auto repeat(const Array<T, Rank> &x, const Vector<I> &counts, int axis) {
  return Array<T, Rank>(core::repeatEach(x.value(), counts.value(), axis));
}
template <class T, int Rank, std::integral I> auto repeat(const Array<T, Rank> &x, const Vector<I> &counts) {
  return Vector<T>(core::repeatEach(core::flatten(x.value()), counts.value(), 0));
}

} // namespace sdlc
