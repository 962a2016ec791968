#pragma once

#include <string>

namespace sdlc::tool {

/// A C++ compiler's first error, placed at the user's own line and without the trail of templates.
std::string firstCompileError(const std::string &messages);

/// The first few warnings that point into the user's own files.
std::string userWarnings(const std::string &messages);

/// The start of a long text.
std::string screenful(const std::string &text);

} // namespace sdlc::tool
