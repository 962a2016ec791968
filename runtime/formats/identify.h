#pragma once

// A file's format, from its first bytes, and from its extension where those leave it open.

#include "runtime/formats/stored.h"
#include "runtime/formats/zip_slices.h"

namespace sdlc::formats {

struct OpenFile {
  enum class Format { Npy, Npz, Hdf5, MatrixMarket, Libsvm, Table, TenxFolder };

  /// One for each wanted array of an .npz or HDF5 file. They need this file and the request to be read.
  std::vector<StoredItem> findItems(const Request &request, const ZipSlices &verified = {}) const;

  Format format;
  std::unique_ptr<Source> source;       ///< Of .npy or text, at its start.
  std::optional<SeekableFile> seekable; ///< Of .npz or HDF5.
  std::vector<std::string> members;     ///< Of .npz.
};

/// `contents` is the request's path, or that of a copy of the file.
OpenFile identify(const std::string &contents, const Request &request);

} // namespace sdlc::formats
