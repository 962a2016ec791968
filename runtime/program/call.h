#pragma once

#include "runtime/api/invoke.h"
#include "runtime/formats/formats.h"

namespace sdlc::program {

/// Takes arguments and results as `sdlc_invoke` does.
using Invocation = std::function<void(const void *const *inputs, void *const *outputs)>;

/// Calls a kernel on arrays from files, through new sparse handles, and returns results that own their elements.
std::vector<formats::Array> call(const sdlc_kernel &kernel, std::span<const formats::Array> inputs,
                                 const Invocation &invoke);

} // namespace sdlc::program
