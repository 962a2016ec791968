#pragma once

#include "lowering/analysis/maps.h"

namespace sdlc::lowering {

/// If a map assigns all of an array but for margins of constant width, replaces it by an element-wise map over the
/// whole array that selects the new or the old element. That map fuses like any other, and copies only the margins.
bool expandUpdate(MapOp map);

} // namespace sdlc::lowering
