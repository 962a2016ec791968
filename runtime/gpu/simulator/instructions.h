#pragma once

#include <string_view>

namespace sdlc::rt::gpu::simulator {

/// The function for an Import, or null.
void *findInstruction(std::string_view name);

} // namespace sdlc::rt::gpu::simulator
