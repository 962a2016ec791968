#pragma once

#include "tools/sdlc/files.h"
#include "tools/sdlc/process.h"

namespace sdlc::tool {

/// A path under the build folder that holds this program, such as "lib/libsdlc-runtime.a".
fs::path installedPath(const fs::path &relative);
/// The same, and an Error if it is not there.
std::string installed(const fs::path &relative);

/// A path in the source tree that we were built from.
std::string inSourceTree(const fs::path &relative);

/// The compiler that we were built with, set up to link with our libraries.
Command ownLinker();

} // namespace sdlc::tool
