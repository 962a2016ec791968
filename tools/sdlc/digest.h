#pragma once

#include "tools/sdlc/files.h"

namespace sdlc::tool {

/// A running 128-bit hash of a sequence of items.
class Digest {
public:
  Digest &text(std::string_view item);
  Digest &texts(const std::vector<std::string> &items);
  /// A file's contents, or its absence.
  Digest &contents(const fs::path &path);
  /// A file's place, size and time: for programs too large to read on every run.
  Digest &identity(const fs::path &path);

  std::string hex() const;

private:
  uint64_t low = 0;
  uint64_t high = 0;
};

} // namespace sdlc::tool
