#pragma once

// NumPy's archives of .npy files, and the sparse matrices that SciPy keeps in them.

#include "runtime/formats/outline.h"
#include "runtime/formats/sink.h"
#include "runtime/formats/stored.h"
#include "runtime/formats/zip_slices.h"

namespace sdlc::formats {

/// `files` are the members of the archive at `path`. A box of a `verified` one is read without what precedes it.
std::vector<StoredItem> findInNpz(const std::string &path, const std::vector<std::string> &files,
                                  const ZipSlices &verified, const Request &request);

struct NpzMember {
  /// Writes all of it but the part.
  void begin(Sink &sink) const;

  std::string name;
  std::string start;        ///< The bytes before the part's.
  std::optional<Part> part; ///< Of the array.
  int64_t partBytes = 0;
};
/// A dense array becomes the member `name`. A sparse one takes the whole archive.
std::vector<NpzMember> npzMembersOf(const std::string &name, const Outline &array);
/// Copies the members of the archive at `path`, which may be empty, except those named.
void copyNpzMembers(Sink &sink, const std::string &path, std::span<const std::string> except);

} // namespace sdlc::formats
