#pragma once

#include "lowering/partition/blocks.h"

namespace sdlc::lowering {

/// Emits one rank's share of a kernel's body, which reads the kernel's arguments, and returns its results.
SmallVector<Value> emitLocalKernel(Blocks &blocks, Kernel kernel);

} // namespace sdlc::lowering
