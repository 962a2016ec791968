#pragma once

#include <cstdint>

namespace sdlc::rt {

/// Unless it is 1, the model's answer for a basis of powers is s, plus this times the fewest steps that a block has to
/// complete to gain anything.
constexpr int64_t kShortestUnit = 256;

} // namespace sdlc::rt
