#pragma once

#include "runtime/api/context.h"

#include <functional>
#include <span>

namespace sdlc::rt {

inline std::span<const sdlc_parameter> inputsOf(const sdlc_kernel &kernel) {
  return {kernel.inputs, static_cast<size_t>(kernel.input_count)};
}
inline std::span<const sdlc_parameter> outputsOf(const sdlc_kernel &kernel) {
  return {kernel.outputs, static_cast<size_t>(kernel.output_count)};
}

/// `sdlc_invoke`, with any schedule in place of the kernel's own. A failure throws.
void invoke(sdlc_context &context, const sdlc_kernel &kernel, const std::function<Schedule> &schedule,
            const void *const *inputs, void *const *outputs);

/// A call in this process alone: on a GPU if the kernel was built for one, and otherwise through `schedule`.
void invokeHere(sdlc_context &context, const sdlc_kernel &kernel, const std::function<Schedule> &schedule,
                const void *const *inputs, void *const *outputs);

} // namespace sdlc::rt
