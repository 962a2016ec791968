#pragma once

#include "lowering/analysis/stages.h"
#include "lowering/emit/host_values.h"

#include <map>

namespace sdlc::lowering {

/// What stands for each family of a kernel in its plans.
using FamilyNumbers = std::map<Family, int32_t>;

/// Emits the stages of an `sdl.sweep`, its plan, and the call that runs it. A routine that stands alone is a sweep of
/// one stage and one row. The names of the stages' functions start with `name`. With `only`, that replaces the sweep's
/// one stage.
void emitSweep(Emitter &b, HostValues &host, FamilyNumbers &families, Operation *op, const std::string &name,
               const Stage *only = nullptr);

} // namespace sdlc::lowering
