#pragma once

#include "runtime/api/invoke.h"
#include "runtime/formats/formats.h"

namespace sdlc::program {

/// Calls a kernel on arrays from files, through new sparse handles, and returns results that own their elements.
std::vector<formats::Array> call(sdlc_context &context, const sdlc_kernel &kernel,
                                 const std::function<rt::Schedule> &schedule, std::span<const formats::Array> inputs);

} // namespace sdlc::program
