#pragma once

#include "tools/sdlc/cache.h"
#include "tools/sdlc/options.h"

namespace sdlc::tool {

/// What running a source file's kernels once on symbolic values gives.
struct Trace {
  fs::path module;
  fs::path signatures;
  std::vector<std::string> watched; ///< The files that went into it, and absent ones that would if they appeared.
};

/// Compiles and runs the user's file, unless the cache has the trace of these very contents and options. `variant` is
/// more words for the tracer; all variants of a file share one run of the C++ compiler.
Trace trace(const CompileOptions &options, Cache &cache, const Command &variant = {});

} // namespace sdlc::tool
