#pragma once

// HDF5 datasets, and the groups in which AnnData and 10x Genomics keep sparse matrices.

#include "runtime/formats/outline.h"
#include "runtime/formats/stored.h"

namespace sdlc::formats {

constexpr std::string_view kHdf5Magic = "\x89HDF\r\n\x1A\n";

std::vector<StoredItem> findInHdf5(const std::string &path, const Request &request);

/// Where the bytes of a part of an array belong.
struct Hole {
  size_t array;
  Part part;
  int64_t offset;
};
/// Writes all of a file but the elements of the arrays, each of which goes by its name. It keeps the other contents of
/// the file `older`, unless that is empty.
std::vector<Hole> layOutHdf5(const std::string &path, const std::filesystem::path &older,
                             std::span<const std::string> names, std::span<const Outline> arrays);

} // namespace sdlc::formats
