#pragma once

#include "runtime/planner/costs.h"

namespace sdlc::rt {

/// The placement of least score, if any meets the constraints. It is exact unless the kernel has many classes.
std::optional<Placement> search(Costs &costs);

/// A placement that meets the constraints, drawn with a seed.
std::optional<Placement> drawPlacement(Costs &costs, uint64_t seed);

} // namespace sdlc::rt
