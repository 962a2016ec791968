// Runs a program that was compiled for a GPU. This is linked into each batch's library, with the GPU's runtime.
#pragma once

#include "runtime/core/context.h"

#include <functional>
#include <vector>

namespace sdlc::generator {

/// The slot that holds an array's buffer, and the array's bytes.
using Arrays = std::vector<std::pair<rt::Slot *, int64_t>>;

/// Copies `inputs` to the device, runs `schedule`, and copies the arrays that it then returns to the host.
using OnDevice = void(const void *image, rt::Context &context, const Arrays &inputs,
                      const std::function<Arrays()> &schedule);

} // namespace sdlc::generator
