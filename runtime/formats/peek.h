#pragma once

#include "runtime/formats/formats.h"

namespace sdlc::formats {

/// How a file holds an array.
struct StoredKind {
  bool sparse = false;
  bool float32 = false;
};

/// Of the array at `position`, among the `count` that `read` would take from this file. It reads only headers. Empty
/// for a pipe, which can be read only once, and for a file that `read` will refuse.
std::optional<StoredKind> peek(const std::string &spec, size_t position, size_t count);

} // namespace sdlc::formats
