#pragma once

#include "lowering/emit/emitter.h"

namespace sdlc::lowering {

/// A call spills every vector register, so the functions that programs use most are written out, to within a few units
/// in the last place. Null for the others.
Value emitInlineMath(Emitter &b, StringRef function, ValueRange vectors);

} // namespace sdlc::lowering
