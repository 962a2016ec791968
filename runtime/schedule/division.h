// How a sweep's rows are divided among threads and into tiles. It follows from sizes alone, so results are repeatable.
#pragma once

#include "runtime/core/context.h"
#include "runtime/core/rounding.h"
#include "runtime/schedule/plan.h"

namespace sdlc::rt {

struct Division {
  int threads = 1;
  const int64_t *bounds = nullptr; ///< One more than there are threads.
  int64_t tileRows = 0;
  int64_t scratchBytes = 0; ///< For the values that exist one tile at a time. A multiple of kScratchAlignment.
  /// How far each depth runs ahead of the next; -1 if it finishes first.
  int64_t lead = -1;
};

/// Also counts the sweep in the context's statistics. The frame's array slots hold buffers.
Division divide(Context &context, const SweepPlan &plan, const Slot *frame);

/// Values in a tile's scratch start at multiples of this.
constexpr int64_t kScratchAlignment = 64;

} // namespace sdlc::rt
