#pragma once

#include "lowering/sstep/builder.h"
#include "lowering/sstep/span.h"

namespace sdlc::lowering::sstep {

struct Choice {
  Value isBlocked;
  Value steps;    ///< s, or for a constant basis 2 plus the number of classical iterations that come first.
  Value shortest; ///< A block that completes fewer steps gains nothing. It is at least 2.
};

/// Asks the runtime's cost model, before the loop.
Choice chooseSteps(Builder &b, const Span &span);

} // namespace sdlc::lowering::sstep
