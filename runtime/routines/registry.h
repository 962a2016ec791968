#pragma once

#include "runtime/core/view.h"

#include <string_view>

namespace sdlc::rt {

/// The routine that `sdl.call` names, or null. Calling this links every routine; generated code names its own directly.
Routine *findRoutine(std::string_view name);

} // namespace sdlc::rt
