#pragma once

#include "sdlc/manipulation.h"

namespace sdlc {

namespace core {

template <class X>
concept ArrayContainer = requires(const X &x) { x.begin()->value(); };

template <class Container> Values arraysOf(const Container &arrays) {
  Values values;
  for (const auto &array : arrays)
    values.push_back(array.value());
  return values;
}

} // namespace core

// `name({a, b, c})`, with a container or a std::tuple in place of the braces too. Only a tuple can mix types, and ranks
// where `mixesRanks`. `resultRank` is a function of `Rank`, the largest of them.
#define SDLC_JOINING(name, function, resultRank, mixesRanks)                                                           \
  template <class T, int Rank, std::integral... Axis>                                                                  \
  auto name(std::initializer_list<Array<T, Rank>> arrays, Axis... axis) {                                              \
    return Array<T, resultRank>(core::function(core::arraysOf(arrays), axis...));                                      \
  }                                                                                                                    \
  template <core::ArrayContainer Container, std::integral... Axis> auto name(const Container &arrays, Axis... axis) {  \
    constexpr int Rank = Container::value_type::rank;                                                                  \
    using T = typename Container::value_type::value_type;                                                              \
    return Array<T, resultRank>(core::function(core::arraysOf(arrays), axis...));                                      \
  }                                                                                                                    \
  template <class... X, std::integral... Axis> auto name(const std::tuple<X...> &arrays, Axis... axis) {               \
    constexpr int Rank = array_of<X...>::rank;                                                                         \
    static_assert(((rank_of<X> + (mixesRanks) >= Rank) && ...),                                                        \
                  "sdlc: rank mismatch: " #name " takes arrays of one rank; add axes with expand_dims");               \
    using T = result_type<X...>;                                                                                       \
    auto values = std::apply(                                                                                          \
        [](const auto &...x) { return core::Values{core::cast(core::valueOf(x), core::dtypeOf<T>)...}; }, arrays);     \
    return Array<T, resultRank>(core::function(values, axis...));                                                      \
  }
SDLC_JOINING(concat, concat, Rank, false)
SDLC_JOINING(concatenate, concat, Rank, false)
SDLC_JOINING(stack, stack, Rank + 1, false)
SDLC_JOINING(hstack, hstack, core::largest({Rank, 1}), Rank == 1)
SDLC_JOINING(vstack, vstack, core::largest({Rank, 2}), Rank <= 2)
SDLC_JOINING(column_stack, columnStack, core::largest({Rank, 2}), Rank <= 2)
#undef SDLC_JOINING

/// The slices along `axis`. Their number is a template argument, because C++ must know it, and is checked.
template <size_t Count, class T, int Rank> auto unstack(const Array<T, Rank> &x, int axis = 0) {
  core::Value n = x.value().extent(axis);
  core::require(n == Count, "unstack: the axis has {} elements, but {} are asked for", {n, Count});
  std::array<Array<T, core::reducedRank<Rank, 1>()>, Count> slices;
  for (size_t k = 0; k < Count; ++k)
    slices[k] = Array<T, Rank - 1>(core::take(x.value(), k, axis));
  return slices;
}

template <class T, int Rank> auto unstack(const Array<T, Rank> &, int = 0) {
  static_assert(core::kNever<T>, "sdlc: C++ must know how many slices there are, so write unstack<3>(x, axis)");
}

/// Without an axis, both are flattened first.
template <class T, int Rank, Operand X> auto append(const core::Yielding<T, Rank> &x, const X &values) {
  return concat(
      std::tuple{ravel(x.array()), ravel(Array<result_type<Scalar<T>, X>, rank_of<X>>(core::valueOf(values)))});
}
template <class T, class U, int Rank>
auto append(const core::Yielding<T, Rank> &x, const core::Yielding<U, Rank> &values, int axis) {
  return concat(std::tuple{x.array(), values.array()}, axis);
}

} // namespace sdlc
