#pragma once

#include "runtime/formats/elements.h"
#include "runtime/formats/request.h"
#include "runtime/formats/source.h"
#include "runtime/formats/storage.h"

namespace sdlc::formats {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

struct NpyHeader {
  std::string descriptor; ///< Such as "<f8".
  bool fortranOrder = false;
  std::vector<int64_t> shape;
  int64_t bytes = 0; ///< Of the header itself.
};
NpyHeader readNpyHeader(Source &source);

/// The elements after a header, in row-major order. `progress` may be null.
Storage readNpyElements(Source &source, const NpyHeader &header, Dtype dtype, Progress *progress);
/// Maps a plain file that needs no conversion.
Array readNpy(Source &source, Dtype dtype, Progress &progress);

std::string npyDescriptorOf(Dtype dtype);
/// What precedes the elements of a row-major array.
std::string formatNpyHeader(std::string_view descriptor, std::span<const int64_t> shape);

} // namespace sdlc::formats
