#pragma once

#include "lowering/emit/host_values.h"

namespace sdlc::lowering {

/// Emits an op of partition_ops.td as calls of runtime/distributed/entry_points.h. False for any other op.
bool emitPartitionOp(Emitter &b, HostValues &host, Operation *op);

/// Charges the traffic that follows to the builder's source line.
void markLine(Emitter &b, HostValues &host);

} // namespace sdlc::lowering
