#pragma once

#include "lowering/gpu/stencil_loop.h"
#include "lowering/gpu/threads.h"

namespace sdlc::lowering {

/// Runs all steps of a loop, several in each pass over memory, unless the runtime declines. Returns the steps that are
/// left. `carried` has each scalar, or the memory of each array, and `spares` as much memory again; both are updated.
/// It starts and ends at a barrier of the grid.
Value emitTimeTiles(Launch &launch, const StencilLoop &stencil, MutableArrayRef<Value> carried,
                    MutableArrayRef<Value> spares);

} // namespace sdlc::lowering
