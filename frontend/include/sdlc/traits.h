#pragma once

#include "sdlc/core/elementwise.h"

namespace sdlc {

template <class T, int Rank> class Array;
template <class T> using Scalar = Array<T, 0>;
template <class T> using Vector = Array<T, 1>;
template <class T> using Matrix = Array<T, 2>;
using Index = Scalar<int64_t>;

/// An array, or an expression of arrays.
template <class X>
concept ArrayLike = requires { typename std::remove_cvref_t<X>::array_type; };

/// That, or a plain C++ number.
template <class X>
concept Operand = ArrayLike<X> || core::Number<std::remove_cvref_t<X>>;

namespace core {

template <class X> struct Traits {
  static constexpr OperandType type{literalDType<X>, true};
  static constexpr int rank = 0;
};
template <ArrayLike X> struct Traits<X> {
  static constexpr OperandType type{dtypeOf<typename X::value_type>, false};
  static constexpr int rank = X::rank;
};

template <class X> constexpr OperandType typeOf = Traits<std::remove_cvref_t<X>>::type;

template <Operand X> Value valueOf(const X &x) {
  if constexpr (ArrayLike<X>)
    return x.value();
  else
    return x;
}

constexpr int largest(std::initializer_list<int> ranks) {
  int result = 0;
  for (int rank : ranks)
    result = rank > result ? rank : result;
  return result;
}

} // namespace core

template <Operand X> constexpr int rank_of = core::Traits<std::remove_cvref_t<X>>::rank;
/// The element type that these operands are promoted to.
template <Operand... X> using result_type = core::TypeOf<(core::typeOf<X> | ...).dtype>;
/// The array type that holds an element-wise combination of these operands.
template <Operand... X> using array_of = Array<result_type<X...>, core::largest({rank_of<X>...})>;

/// A scalar known while tracing or only at run time.
template <class X>
concept ScalarLike = Operand<X> && rank_of<X> == 0;

/// An integer known while tracing or only at run time.
template <class X>
concept IndexLike = ScalarLike<X> && core::kindOf(core::typeOf<X>.dtype) == core::Kind::Integer;

/// Whether every value of element type `From` counts as one of `To`.
template <core::Number From, core::Number To> constexpr bool can_cast = std::is_same_v<core::Promoted<From, To>, To>;

namespace core {

template <Operand X> auto indexOf(const X &x) {
  static_assert(IndexLike<X>, "sdlc: type mismatch: an extent, a count or a bound is an integer scalar; '/' gives a "
                              "floating-point number, so write floor_divide(a, b) or astype<int64_t>(x)");
  return cast(valueOf(x), DType::Int64);
}

/// A parameter that takes any integer scalar.
struct IndexArgument {
  template <ScalarLike X> constexpr IndexArgument(const X &x) : value(indexOf(x)) {}
  Value value;
};

/// A parameter that takes any real scalar.
struct RealArgument {
  template <ScalarLike X> RealArgument(const X &x) : value(cast(valueOf(x), DType::Float64)) {}
  Value value;
};

} // namespace core

} // namespace sdlc
