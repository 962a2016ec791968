#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace sdlc::rt::gpu {

/// Empty if the variable is unset or empty. Anything else but a whole number from `least` to `most` is an Error.
std::optional<int64_t> numberInEnvironment(const std::string &variable, int64_t least, int64_t most);

} // namespace sdlc::rt::gpu
