#pragma once

#include "lowering/analysis/flow.h"
#include "lowering/analysis/maps.h"

namespace sdlc::lowering {

bool isScalar(Value value);
/// Whether an op only computes a scalar from scalars.
bool isArithmetic(Operation *op);

/// Whether a kernel can make this check and report its values.
bool isDeviceCheck(Operation *op);

/// Whether a loop can run as one kernel: nothing in it needs the host, which knows the extents of all its arrays before
/// it starts.
bool staysOnDevice(LoopOp loop);

} // namespace sdlc::lowering
