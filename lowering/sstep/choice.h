#pragma once

#include "lowering/sstep/builder.h"
#include "lowering/sstep/span.h"

namespace sdlc::lowering::sstep {

/// Asks the runtime's cost model, before the loop. The answer is 1 for the classical loop. Otherwise it is s, or for a
/// constant basis 2 plus the number of classical iterations that come first.
Value chooseSteps(Builder &b, const Span &span);

} // namespace sdlc::lowering::sstep
