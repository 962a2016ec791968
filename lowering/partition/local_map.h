#pragma once

#include "lowering/partition/blocks.h"

namespace sdlc::lowering {

/// Emits a rank's share of a map, with the collectives that bring its operands and complete its results.
void emitLocalMap(Blocks &blocks, MapOp map);

} // namespace sdlc::lowering
