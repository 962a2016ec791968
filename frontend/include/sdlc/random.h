#pragma once

#include "sdlc/axes.h"
#include "sdlc/core/random.h"

namespace sdlc {
namespace core {

/// The real type that is drawn: `T` if given, else that of the parameters.
template <class T, class... Parameters> struct Drawn {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>,
                "sdlc: type mismatch: this distribution gives float or double; draw integers with integers(lo, hi)");
  using type = T;
};
template <class... Parameters> struct Drawn<void, Parameters...> : Drawn<FloatingOf<result_type<Parameters...>>> {};

template <int Extents, class... Parameters> constexpr int drawnRank() {
  constexpr int parameters = largest({rank_of<Parameters>...});
  static_assert(Extents == 0 || parameters <= Extents,
                "sdlc: rank mismatch: a parameter of this distribution has more axes than the extents that follow it");
  return largest({Extents, parameters});
}
template <class T, int Extents, class... Parameters>
using Sample = Array<typename Drawn<T, Parameters...>::type, drawnRank<Extents, Parameters...>()>;

} // namespace core

/// Counter-based random numbers: a seed gives the same stream on every target and thread count. Each function takes
/// its parameters, then extents; without extents, the result has the parameters' shape.
class Random {
public:
  template <ScalarLike Seed> explicit Random(const Seed &seed) : state(core::indexOf(seed)) {}
  template <class Other>
    requires std::is_same_v<std::remove_cvref_t<Other>, Random>
  Random(Other &&other) : state(0) { // NOLINT(bugprone-forwarding-reference-overload)
    static_assert(core::kNever<Other>, "sdlc: a Random cannot be copied, as both would give the same numbers; pass it "
                                       "as Random &, and capture it with [&]");
  }
  Random(const Random &) = delete;
  Random &operator=(const Random &) = delete;

  /// Uniform on [0, 1).
  template <class T = double, core::Extents... N> auto random(const N &...extents) {
    using Result = core::Sample<T, core::kRankOfShape<N...>>;
    return Result(state.next().uniform(Result::dtype, core::shapeOf(extents...)));
  }
  template <class T = double, core::Extents... N> auto standard_normal(const N &...extents) {
    using Result = core::Sample<T, core::kRankOfShape<N...>>;
    return Result(state.next().standardNormal(Result::dtype, core::shapeOf(extents...)));
  }

#define SDLC_ONE_PARAMETER(name, method)                                                                               \
  template <class T = void, Operand A, core::Extents... N> auto name(const A &a, const N &...extents) {                \
    using Result = core::Sample<T, core::kRankOfShape<N...>, A>;                                                       \
    return Result(state.next().method(Result::dtype, core::valueOf(a), core::shapeOf(extents...)));                    \
  }
#define SDLC_TWO_PARAMETERS(name, method)                                                                              \
  template <class T = void, Operand A, Operand B, core::Extents... N>                                                  \
  auto name(const A &a, const B &b, const N &...extents) {                                                             \
    using Result = core::Sample<T, core::kRankOfShape<N...>, A, B>;                                                    \
    return Result(state.next().method(Result::dtype, core::valueOf(a), core::valueOf(b), core::shapeOf(extents...)));  \
  }
  SDLC_ONE_PARAMETER(exponential, exponential)           // (scale)
  SDLC_ONE_PARAMETER(gamma, gamma)                       // (shape), with a scale of 1
  SDLC_TWO_PARAMETERS(uniform, uniform)                  // (low, high)
  SDLC_TWO_PARAMETERS(normal, normal)                    // (mean, standard deviation)
  SDLC_TWO_PARAMETERS(truncated_normal, truncatedNormal) // (low, high) of a standard normal; either may be infinite
#undef SDLC_ONE_PARAMETER
#undef SDLC_TWO_PARAMETERS

  /// NumPy's form. The scale is a real number or an array, where an integer would be an extent.
  template <class T = void, Operand A, Operand B, core::Extents... N>
    requires(core::isFloating(core::typeOf<B>.dtype) || rank_of<B> > 0)
  auto gamma(const A &shape, const B &scale, const N &...extents) {
    using Result = core::Sample<T, core::kRankOfShape<N...>, A, B>;
    return Result(
        state.next().gamma(Result::dtype, core::valueOf(shape), core::valueOf(scale), core::shapeOf(extents...)));
  }

  /// Uniform on [low, high).
  template <Operand Low, Operand High, core::Extents... N>
  auto integers(const Low &low, const High &high, const N &...extents) {
    static_assert(std::is_integral_v<result_type<Low, High>>, "sdlc: type mismatch: integers needs integer bounds");
    return Array<int64_t, core::drawnRank<core::kRankOfShape<N...>, Low, High>()>(
        state.next().integers(core::valueOf(low), core::valueOf(high), core::shapeOf(extents...)));
  }

  template <ScalarLike N> Index choice(const N &n) { return integers(0, n); }
  /// `k` distinct integers below `n`, in random order. Takes time and memory in proportion to `k`.
  template <ScalarLike N, ScalarLike K> Vector<int64_t> choice(const N &n, const K &k) {
    return Vector<int64_t>(state.next().choice(core::indexOf(n), core::indexOf(k)));
  }
  /// `k` distinct elements or rows of `x`.
  template <class T, int Rank, ScalarLike K>
    requires(Rank > 0)
  Array<T, Rank> choice(const Array<T, Rank> &x, const K &k) {
    return Array<T, Rank>(core::take(x.value(), choice(x.shape(0), k).value(), 0));
  }
  /// The integers below `x`, or the elements or rows of an array `x`, in random order.
  template <Operand X> auto permutation(const X &x) {
    if constexpr (rank_of<X> == 0)
      return choice(x, x);
    else
      return choice(x, x.shape(0));
  }

  /// Positions along the last axis of `weights`, each with a probability in proportion to its weight.
  template <class T, int Rank, core::Extents... N>
  auto categorical(const Array<T, Rank> &weights, const N &...extents) {
    using Row = Array<T, core::reducedRank<Rank, 1>()>;
    return Array<int64_t, core::drawnRank<core::kRankOfShape<N...>, Row>()>(
        state.next().categorical(weights.value(), core::shapeOf(extents...)));
  }

  /// The last axis of the result runs along `mean`. The covariance may be singular.
  template <class T, class U, core::Extents... N>
  auto multivariate_normal(const Vector<T> &mean, const Matrix<U> &cov, const N &...extents) {
    return core::Sample<void, core::kRankOfShape<N...> + 1, Vector<T>, Vector<U>>(
        state.next().multivariateNormal(mean.value(), cov.value(), core::shapeOf(extents...)));
  }

private:
  core::RandomState state;
};

} // namespace sdlc
