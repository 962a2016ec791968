#pragma once

#include <cstdint>

namespace sdlc::rt {

constexpr int64_t roundUp(int64_t value, int64_t multiple) { return (value + multiple - 1) / multiple * multiple; }

} // namespace sdlc::rt
