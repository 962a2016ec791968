#pragma once

#include "lowering/gpu/launch.h"

namespace sdlc::lowering {

/// Writes the kernel of an `scf.execute_region` and its launch, and binds the region's results on the host.
LogicalResult emitKernel(Launch &launch, scf::ExecuteRegionOp region);

} // namespace sdlc::lowering
