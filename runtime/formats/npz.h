#pragma once

// Zip archives of .npy files: NumPy's named arrays, and SciPy's sparse matrices.

#include "runtime/formats/request.h"
#include "runtime/formats/sink.h"

namespace sdlc::formats {

/// `files` are the members of the archive at `path`.
std::vector<Array> readNpz(const std::string &path, const std::vector<std::string> &files, const Request &request);

/// A dense array becomes the member `name`. A sparse one takes the whole archive.
void writeNpzMember(Sink &sink, const std::string &name, const Array &array);
/// Copies the members of the archive at `path`, except those named.
void copyNpzMembers(Sink &sink, const std::string &path, std::span<const std::string> except);

} // namespace sdlc::formats
