#pragma once

#include "lowering/sstep/span.h"

namespace sdlc::lowering::sstep {

/// Puts a loop into one side of a branch, and its s-step form into the other. The cost model chooses at run time.
/// The span is that of the loop itself or of a variant.
void addBlockedForm(LoopOp classical, const Span &span);

} // namespace sdlc::lowering::sstep
