#pragma once

// HDF5 datasets, and the groups in which AnnData and 10x Genomics keep sparse matrices.

#include "runtime/formats/request.h"

namespace sdlc::formats {

constexpr std::string_view kHdf5Magic = "\x89HDF\r\n\x1A\n";

std::vector<Array> readHdf5(const std::string &path, const Request &request);

/// Writes each array at its name. With `update`, the file exists and keeps its other contents.
void writeHdf5(const std::string &path, bool update, std::span<const std::string> names, std::span<const Array> arrays);

} // namespace sdlc::formats
