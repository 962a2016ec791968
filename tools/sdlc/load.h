#pragma once

#include "runtime/core/context.h"
#include "tools/sdlc/trace.h"

#include <functional>

namespace sdlc::tool {

/// Makes a traced kernel callable in this process, on the target that the options name.
std::function<rt::Schedule> load(const CompileOptions &options, Cache &cache, const fs::path &module,
                                 const std::string &name);

} // namespace sdlc::tool
