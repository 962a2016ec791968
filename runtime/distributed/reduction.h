#pragma once

#include "runtime/schedule/plan.h"

namespace sdlc::rt {

/// One value of an allreduce. The compiler embeds these as bytes.
struct Reduction {
  Operand operand;
  PlannedValue::Merge merge;
  int32_t gridAxesSlot; ///< Holds the axes along which the ranks' parts differ.
};

} // namespace sdlc::rt
