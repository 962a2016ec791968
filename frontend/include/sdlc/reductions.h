#pragma once

#include "sdlc/axes.h"
#include "sdlc/elementwise.h"

namespace sdlc {

/// What `var` and `stddev` take off the number of elements before they divide by it: 1 for the sample variance.
struct correction {
  template <Operand X> explicit correction(const X &x) : value(core::cast(core::valueOf(x), core::DType::Float64)) {
    static_assert(rank_of<X> == 0, "sdlc: rank mismatch: the correction is a scalar");
  }
  core::Value value;
};

namespace core {

template <class X>
concept ReductionOption = std::is_same_v<X, KeepDims> || std::is_same_v<X, correction>;

struct ReductionOptions {
  bool keepDims = false;
  Value correction;

  void apply(KeepDims) { keepDims = true; }
  void apply(const sdlc::correction &given) { correction = given.value; }
};

template <class Result, int Rank, int Count, auto function, class... Options>
auto reduction(Value x, const Axes &axes, const Options &...given) {
  constexpr bool keep = (std::is_same_v<Options, KeepDims> || ...);
  using Reduced = Array<Result, keep ? Rank : reducedRank<Rank, Count>()>;
  ReductionOptions options;
  (options.apply(given), ...);
  if constexpr (std::is_invocable_v<decltype(function), Value, Axes, bool>) {
    static_assert(sizeof...(Options) == keep, "sdlc: only var and stddev take a correction");
    return Reduced(function(x, axes, keep));
  } else {
    return Reduced(function(x, axes, keep, options.correction.isNull() ? Value(0) : options.correction));
  }
}

inline Value stddev(Value x, const Axes &axes, bool keepDims, Value correction) {
  return sqrt(var(x, axes, keepDims, correction));
}

} // namespace core

// `name(x)`, `name(x, axis)` and `name(x, {axes...})`, each with `keepdims` optionally last.
#define SDLC_REDUCTION(name, Result)                                                                                   \
  template <class T, int Rank, core::ReductionOption... Options>                                                       \
  auto name(const Array<T, Rank> &x, const Options &...options) {                                                      \
    return core::reduction<Result, Rank, Rank, core::name>(x.value(), core::allAxes(Rank), options...);                \
  }                                                                                                                    \
  template <class T, int Rank, std::integral Axis, core::ReductionOption... Options>                                   \
  auto name(const Array<T, Rank> &x, Axis axis, const Options &...options) {                                           \
    return core::reduction<Result, Rank, 1, core::name>(x.value(), {static_cast<int>(axis)}, options...);              \
  }                                                                                                                    \
  template <class T, int Rank, int Count, core::ReductionOption... Options>                                            \
  auto name(const Array<T, Rank> &x, const int (&axes)[Count], const Options &...options) {                            \
    return core::reduction<Result, Rank, Count, core::name>(x.value(), {axes, axes + Count}, options...);              \
  }
SDLC_REDUCTION(sum, core::SummedOf<T>)
SDLC_REDUCTION(prod, core::SummedOf<T>)
SDLC_REDUCTION(max, T)
SDLC_REDUCTION(min, T)
SDLC_REDUCTION(all, bool)
SDLC_REDUCTION(any, bool)
SDLC_REDUCTION(count_nonzero, int64_t)
SDLC_REDUCTION(argmax, int64_t)
SDLC_REDUCTION(argmin, int64_t)
SDLC_REDUCTION(mean, core::FloatingOf<T>)
SDLC_REDUCTION(logsumexp, core::FloatingOf<T>)
SDLC_REDUCTION(var, core::RealOf<core::FloatingOf<T>>)
SDLC_REDUCTION(stddev, core::RealOf<core::FloatingOf<T>>)
#undef SDLC_REDUCTION

#define SDLC_REFUSE_PAIR(name, instead)                                                                                \
  template <class A, class B>                                                                                          \
    requires TracedOperands<A, B> && (!std::integral<B>)                                                               \
  auto name(const A &, const B &) {                                                                                    \
    static_assert(                                                                                                     \
        core::kNever<A>,                                                                                               \
        "sdlc: " #name                                                                                                 \
        "(x, axis) is a reduction, whose axis is a plain C++ integer; to compare two values, write " #instead          \
        "(a, b)");                                                                                                     \
  }
SDLC_REFUSE_PAIR(max, maximum)
SDLC_REFUSE_PAIR(min, minimum)
#undef SDLC_REFUSE_PAIR

/// `order`-th differences.
template <class T, int Rank> auto diff(const Array<T, Rank> &x, int order = 1, int axis = -1) {
  return Array<T, Rank>(core::diff(x.value(), order, axis));
}

template <class A, class B>
  requires TracedOperands<A, B>
auto isclose(const A &a, const B &b, core::RealArgument rtol = 1e-5, core::RealArgument atol = 1e-8) {
  auto reference = astype<core::FloatingOf<result_type<A, B>>>(b);
  using Tolerance = Scalar<core::RealOf<result_type<decltype(reference)>>>;
  auto allowed = Tolerance(atol.value) + Tolerance(rtol.value) * abs(reference);
  return logical_or(a == b, isfinite(reference) && abs(a - reference) <= allowed);
}

template <class A, class B>
  requires TracedOperands<A, B>
auto allclose(const A &a, const B &b, core::RealArgument rtol = 1e-5, core::RealArgument atol = 1e-8) {
  return all(isclose(a, b, rtol, atol));
}

/// False if the shapes differ.
template <class T, class U, int Rank>
Scalar<bool> array_equal(const core::Yielding<T, Rank> &a, const core::Yielding<U, Rank> &b) {
  return Scalar<bool>(core::arrayEqual(a.array().value(), b.array().value()));
}

} // namespace sdlc
