#pragma once

#include "lowering/analysis/maps.h"

namespace sdlc::lowering {

/// Whether two extents seem to differ by a few elements at most, as those of a grid and its interior do. Only speed may
/// depend on the answer.
bool areNear(Value a, Value b);

} // namespace sdlc::lowering
