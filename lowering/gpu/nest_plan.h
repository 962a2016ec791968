// Which indices of a map go to threads, which to the lanes that share a sum, and which each thread runs in order.
#pragma once

#include "lowering/analysis/maps.h"

namespace sdlc::lowering {

/// One pass over a map's points. Each list of axes has the outermost first.
struct NestPlan {
  SmallVector<int> targets, terms, serial;
  bool termsAreAdjacent = false; ///< Whether neighbouring threads take neighbouring terms, or else targets.
  SmallVector<size_t> summed;    ///< Results with a sum for each target.
  SmallVector<size_t> direct;    ///< Results that each point updates itself; scalars are totals over all threads.

  // Without terms, a thread takes a run of points, whose loads are in flight together.
  int runAxis = -1;
  int run = 1;
  bool isFlat = false; ///< The last axis runs over all points, and a run may be one wide access.
};

/// Results that are summed over different indices need a pass each. `sweepAxis` may be limited to a tile.
SmallVector<NestPlan, 1> planNests(MapOp map, const IndexSpace &space, int sweepAxis);

} // namespace sdlc::lowering
