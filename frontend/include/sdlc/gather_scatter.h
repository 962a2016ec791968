#pragma once

#include "sdlc/manipulation.h"

namespace sdlc {

template <class T, int Rank, Operand J> auto take(const Array<T, Rank> &x, const J &indices, int axis) {
  static_assert(core::kindOf(core::typeOf<J>.dtype) == core::Kind::Integer,
                "sdlc: type mismatch: take needs integer indices; for a mask, write x(mask)");
  return Array<T, core::reducedRank<Rank, 1>() + rank_of<J>>(core::take(x.value(), core::valueOf(indices), axis));
}
template <class T, int Rank, Operand J> auto take(const Array<T, Rank> &x, const J &indices) {
  return take(ravel(x), indices, 0);
}

template <class T, int Rank, class J, int IndexRank>
auto take_along_axis(const Array<T, Rank> &x, const Array<J, IndexRank> &indices, int axis = -1) {
  static_assert(IndexRank == Rank, "sdlc: rank mismatch: take_along_axis needs indices of the array's rank; add the "
                                   "missing axis with expand_dims or keepdims");
  static_assert(core::kindOf(core::dtypeOf<J>) == core::Kind::Integer,
                "sdlc: type mismatch: take_along_axis needs integer indices");
  return Array<T, Rank>(core::takeAlongAxis(x.value(), indices.value(), axis));
}

// Combine `values` into `x(indices)`, once for each time an index occurs. A std::tuple of indices addresses several
// axes.
#define SDLC_SCATTER(name, combiner)                                                                                   \
  template <ArrayLike X, class... J, Operand V> void name(X &&x, const std::tuple<J...> &indices, const V &values) {   \
    constexpr bool isVariable = std::is_same_v<X, typename std::remove_cvref_t<X>::array_type &>;                      \
    static_assert(isVariable, "sdlc: " #name " changes its first argument, which must be a variable and not an "       \
                              "expression; declare it with its type, as in Vector<double> x = a + b");                 \
    if constexpr (isVariable)                                                                                          \
      std::apply(x, indices).combine(core::Combiner::combiner, values);                                                \
  }                                                                                                                    \
  template <ArrayLike X, Operand J, Operand V> void name(X &&x, const J &indices, const V &values) {                   \
    name(std::forward<X>(x), std::tie(indices), values);                                                               \
  }
SDLC_SCATTER(add_at, Add)
SDLC_SCATTER(maximum_at, Max)
SDLC_SCATTER(minimum_at, Min)
#undef SDLC_SCATTER

} // namespace sdlc
