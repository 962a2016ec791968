#pragma once

#include "lowering/analysis/maps.h"
#include "lowering/passes.h"

namespace sdlc::lowering {

/// The extents along which nothing is ever split: tiny constants, and those that follow from an `sdl.host`.
class NarrowExtents {
public:
  explicit NarrowExtents(Kernel kernel);

  /// False for null.
  bool contains(Value extent) const;

private:
  SetVector<Value> fromHost;
};

} // namespace sdlc::lowering
