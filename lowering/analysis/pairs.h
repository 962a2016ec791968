// An array over all pairs of points is far larger than what it is made from, so it should never be stored.
#pragma once

#include "lowering/analysis/maps.h"

namespace sdlc::lowering {

/// Adds the maps that compute `array` from arrays that each lack one of its axes, producers first. False if it is not
/// such an array, or if something needs it whole.
bool collectChain(Value array, SetVector<Operation *> &chain, size_t depth = 0);
bool isOverPairs(Value array);

} // namespace sdlc::lowering
