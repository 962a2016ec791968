#pragma once

// What a writer knows of an array before it has the elements.

#include "runtime/formats/storage.h"

namespace sdlc::formats {

/// The arrays of a CSR matrix. A dense array is all values.
enum class Part { Values, Offsets, Indices };

struct Outline {
  static Outline of(const Array &array) {
    return {array.dtype, array.shape, array.isSparse() ? std::optional(array.size()) : std::nullopt};
  }
  /// The dense array that a part is.
  Outline operator[](Part part) const {
    if (!entries)
      return *this;
    return part == Part::Offsets ? Outline{Dtype::Int64, {shape[0] + 1}}
                                 : Outline{part == Part::Indices ? Dtype::Int32 : dtype, {*entries}};
  }
  /// Of a dense array.
  int64_t bytes() const { return countOf(shape) * bytesOf(dtype); }

  Dtype dtype;
  std::vector<int64_t> shape;
  std::optional<int64_t> entries; ///< Of a sparse matrix.
};

inline const void *dataOf(const Array &array, Part part) {
  if (part == Part::Values)
    return array.values;
  return part == Part::Offsets ? static_cast<const void *>(array.offsets) : array.indices;
}

/// Under the names that SciPy and AnnData share.
constexpr std::pair<const char *, Part> kCsrParts[] = {
    {"indptr", Part::Offsets}, {"indices", Part::Indices}, {"data", Part::Values}};

} // namespace sdlc::formats
