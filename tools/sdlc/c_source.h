#pragma once

#include "runtime/api/kernel.h"

#include <string>

namespace sdlc::tool {

/// Whether C can spell `sdlc_run_NAME`.
bool isCName(const std::string &name);

/// The header of a built kernel.
std::string headerSource(const sdlc_kernel &kernel);

/// The C function of that header, which passes its arguments and the kernel's description to the runtime.
std::string glueSource(const sdlc_kernel &kernel);

/// The `main` of the kernel's program.
std::string mainSource(const sdlc_kernel &kernel);

} // namespace sdlc::tool
