#pragma once

#include "lowering/partition/local_space.h"

namespace sdlc::lowering {

/// Brings to this rank what one read of a map reaches, and emits the load.
Value emitLocalRead(LocalSpace &share, const Access &read);

} // namespace sdlc::lowering
