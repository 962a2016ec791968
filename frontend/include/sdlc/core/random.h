#pragma once

#include "sdlc/core/operations.h"

namespace sdlc::core {

/// One use of a `Random`. Each element's bits depend only on the key, the draw's number and the element's row-major
/// position. Parameters are broadcast to `shape`, or give the shape themselves where it has no axes.
struct Draw {
  Value key, number;

  Value uniform(DType type, const Values &shape) const;
  Value standardNormal(DType type, const Values &shape) const;
  Value uniform(DType type, Value low, Value high, const Values &shape) const;
  Value normal(DType type, Value mean, Value deviation, const Values &shape) const;
  Value exponential(DType type, Value scale, const Values &shape) const;
  Value truncatedNormal(DType type, Value low, Value high, const Values &shape) const;
  Value gamma(DType type, Value shapes, const Values &shape) const;
  Value gamma(DType type, Value shapes, Value scale, const Values &shape) const;
  Value integers(Value low, Value high, const Values &shape) const;
  /// `count` distinct integers below `population`, in random order.
  Value choice(Value population, Value count) const;
  /// Positions along the last axis of `weights`.
  Value categorical(Value weights, const Values &shape) const;
  /// The result has one more axis than `shape`.
  Value multivariateNormal(Value mean, Value covariance, const Values &shape) const;
};

/// The state of a `Random`. Its count of draws is a traced variable, so loops and branches carry it.
class RandomState {
public:
  explicit RandomState(Value seed);
  Draw next();

private:
  Variable key, draws;
  std::vector<void *> lastCallStack;
};

} // namespace sdlc::core
