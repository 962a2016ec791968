#pragma once

#include "runtime/formats/box.h"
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

  bool operator==(const NpyHeader &) const = default;
  bool holdsFloat32() const { return descriptor.ends_with("f4"); }
};
NpyHeader readNpyHeader(Source &source);

/// Refuses a type that cannot become `dtype`, and a plain file that is too short.
void checkNpy(const Source &source, const NpyHeader &header, Dtype dtype);

/// A box of the elements after a header, in row-major order. `progress` may be null.
Storage readNpyElements(Source &source, const NpyHeader &header, Dtype dtype, const Box &box, Progress *progress);
/// Maps a plain file that needs no conversion.
Array readNpy(Source &source, const NpyHeader &header, Dtype dtype, const Box &box, Progress &progress);

std::string npyDescriptorOf(Dtype dtype);
/// What precedes the elements of a row-major array.
std::string formatNpyHeader(std::string_view descriptor, std::span<const int64_t> shape);

} // namespace sdlc::formats
