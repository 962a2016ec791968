#pragma once

#include "lowering/analysis/maps.h"

namespace sdlc::lowering {

/// What a reshape does to axes. Those of extent 1 do not count.
struct Regrouping {
  /// An extent may be null, for one that is not known.
  Regrouping(ArrayRef<Value> fromExtents, ArrayRef<Value> toExtents);

  SmallVector<std::pair<int, int>> kept; ///< Axes at either end that only change their number.
  SmallVector<int> from, to;             ///< The others.
};

} // namespace sdlc::lowering
