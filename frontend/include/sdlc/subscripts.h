#pragma once

#include "sdlc/core/indexing.h"
#include "sdlc/mismatch.h"

namespace sdlc {

namespace core {
struct OpenBound {};
} // namespace core

/// A slice bound that is left out: `slice(2, end)` is `2:`, and `slice(end, end, -1)` is `::-1`. It is a function so
/// that it overloads `std::end`, where a constant would clash with it.
inline void end(core::OpenBound) {}

inline constexpr struct NewAxis {
} newaxis;
inline constexpr struct Ellipsis {
} ellipsis;

/// Python's `slice`. It captures the values of its bounds where it is written.
class slice {
public:
  struct Bound {
    Bound(void (&)(core::OpenBound)) {}
    template <Operand X> Bound(const X &x) : value(core::indexOf(x)) {}
    core::Value value;
  };

  slice() = default;
  explicit slice(Bound stop) : slice(end, stop) {}
  slice(Bound start, Bound stop, Bound step = end)
      : subscript{core::Subscript::Kind::Slice, {}, start.value, stop.value, step.value} {}

  core::Subscript subscript{core::Subscript::Kind::Slice, {}, {}, {}, {}};
};

namespace core {

template <class X> Subscript subscriptOf(const X &x) {
  if constexpr (std::is_same_v<X, slice>)
    return x.subscript;
  else if constexpr (Operand<X>)
    return {Subscript::Kind::Index, valueOf(x), {}, {}, {}};
  else
    return {std::is_same_v<X, NewAxis> ? Subscript::Kind::NewAxis : Subscript::Kind::Ellipsis, {}, {}, {}, {}};
}

/// What a subscript does to the rank.
struct RankEffect {
  int consumed = 0, added = 0;
  int gathered = 0; ///< Index arrays are broadcast together, so only the largest counts.
  bool valid = true;
};

template <class X> constexpr RankEffect rankEffect() {
  if constexpr (Operand<X>) {
    if (typeOf<X>.dtype == DType::Bool)
      return {rank_of<X>, 0, 1, rank_of<X> != 0};
    return {1, 0, rank_of<X>, !isFloating(typeOf<X>.dtype)};
  } else if constexpr (std::is_same_v<X, slice>) {
    return {1, 1};
  } else {
    return {0, std::is_same_v<X, NewAxis>, 0, std::is_same_v<X, NewAxis> || std::is_same_v<X, Ellipsis>};
  }
}

template <int Rank, class... X> constexpr int selectedRank() {
  static_assert(
      (rankEffect<X>().valid && ...),
      "sdlc: type mismatch: a subscript is an integer, a slice, or an array of integers or bools; '/' gives a "
      "floating-point number, so write floor_divide(a, b) or astype<int64_t>(x)");
  constexpr int consumed = (rankEffect<X>().consumed + ... + 0);
  static_assert(consumed <= Rank, "sdlc: rank mismatch: more subscripts than the array has axes; remove some");
  return largest({Rank - consumed}) + (rankEffect<X>().added + ... + 0) + largest({rankEffect<X>().gathered...});
}

} // namespace core
} // namespace sdlc
