#pragma once

#include "sdlc/creation.h"
#include "sdlc/products.h"
#include "sdlc/reductions.h"
#include "sdlc/sorting.h"
#include "sdlc/stacking.h"

/// Functions of NumPy and SciPy beyond the array API, written in the language itself.
namespace sdlc {

// Each of these works along one axis if that is given, and otherwise on all elements.

template <class T, int Rank, class... Axis> auto softmax(const core::Yielding<T, Rank> &x, Axis... axis) {
  auto weights = exp(x.array() - max(x.array(), axis..., keepdims));
  return divide(weights, sum(weights, axis..., keepdims));
}

template <class T, int Rank, class... Axis> auto log_softmax(const core::Yielding<T, Rank> &x, Axis... axis) {
  auto shifted = x.array() - max(x.array(), axis..., keepdims);
  return subtract(shifted, log(sum(exp(shifted), axis..., keepdims)));
}

template <class T, int Rank, class... Axis> auto ptp(const core::Yielding<T, Rank> &x, Axis... axis) {
  return subtract(max(x.array(), axis...), min(x.array(), axis...));
}

template <class T, int Rank, class... Axis> auto nansum(const core::Yielding<T, Rank> &x, Axis... axis) {
  return sum(where(isnan(x.array()), false, x.array()), axis...);
}

template <class T, int Rank, class... Axis> auto nanmean(const core::Yielding<T, Rank> &x, Axis... axis) {
  return divide(nansum(x, axis...), astype<core::FloatingOf<T>>(count_nonzero(!isnan(x.array()), axis...)));
}

template <std::floating_point T, int Rank, class... Axis> auto nanmax(const core::Yielding<T, Rank> &x, Axis... axis) {
  auto missing = isnan(x.array());
  return where(all(missing, axis...), std::numeric_limits<T>::quiet_NaN(),
               max(where(missing, -inf, x.array()), axis...));
}

template <std::floating_point T, int Rank, class... Axis> auto nanmin(const core::Yielding<T, Rank> &x, Axis... axis) {
  return negative(nanmax(-x.array(), axis...));
}

/// Interpolates linearly between the two nearest elements. `q` is a scalar from 0 to 1.
template <class T, int Rank> auto quantile(const core::Yielding<T, Rank> &x, core::RealArgument q, int axis) {
  using Result = Array<core::FloatingOf<T>, core::reducedRank<Rank, 1>()>;
  return Result(core::quantile(core::sort(x.array().value(), axis, false), q.value, axis));
}
template <class T, int Rank> auto quantile(const core::Yielding<T, Rank> &x, core::RealArgument q) {
  return quantile(ravel(x.array()), q, 0);
}
template <class T, int Rank, std::same_as<int>... Axis>
auto percentile(const core::Yielding<T, Rank> &x, core::RealArgument q, Axis... axis) {
  return quantile(x, Scalar<double>(q.value) / 100, axis...);
}
template <class T, int Rank, std::same_as<int>... Axis> auto median(const core::Yielding<T, Rank> &x, Axis... axis) {
  return quantile(x, 0.5, axis...);
}

/// The sample covariance of the rows.
template <class T> auto cov(const core::Yielding<T, 2> &x) {
  auto centred = x.array() - mean(x.array(), 1, keepdims);
  auto degrees = astype<core::RealOf<core::FloatingOf<T>>>(maximum(centred.shape(1) - 1, 0));
  return divide(matmul(centred, conj(transpose(centred))), degrees);
}
template <class T> auto corrcoef(const core::Yielding<T, 2> &x) {
  auto covariance = sdlc::cov(x);
  auto deviation = sqrt(real(diagonal(covariance)));
  return divide(covariance, outer(deviation, deviation));
}

/// The piecewise linear function through the points (`xp`, `fp`), constant beyond them. `xp` must ascend.
template <class T, int Rank, class U, class V>
auto interp(const core::Yielding<T, Rank> &x, const core::Yielding<U, 1> &xp, const core::Yielding<V, 1> &fp) {
  core::Value following = core::searchsorted(xp.array().value(), x.array().value(), true);
  return Array<core::Promoted<V, double>, Rank>(
      core::interpolate(x.array().value(), following, xp.array().value(), fp.array().value()));
}

/// One row of coordinates for each element that is not zero.
template <class T, int Rank> Matrix<int64_t> argwhere(const core::Yielding<T, Rank> &x) {
  return stack(nonzero(x.array()), 1);
}
template <class T, int Rank> auto where(const Array<T, Rank> &condition) { return nonzero(condition); }

} // namespace sdlc
