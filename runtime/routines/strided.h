#pragma once

#include <algorithm>
#include <cstdint>

namespace sdlc::rt {

/// A borrowed matrix. Strides count elements and may have any value.
template <class T> struct Strided {
  T *data;
  int64_t rows, columns, rowStride, columnStride;

  T &operator()(int64_t i, int64_t j) const { return data[i * rowStride + j * columnStride]; }
  bool operator==(const Strided &) const = default;

  Strided transposed() const { return {data, columns, rows, columnStride, rowStride}; }
  Strided upsideDown() const { return {data + (rows - 1) * rowStride, rows, columns, -rowStride, columnStride}; }
  /// Up to `height` x `width` elements from (i, j).
  Strided block(int64_t i, int64_t j, int64_t height = INT64_MAX, int64_t width = INT64_MAX) const {
    return {data + i * rowStride + j * columnStride, std::min(height, rows - i), std::min(width, columns - j),
            rowStride, columnStride};
  }
  Strided rowRange(int64_t begin, int64_t end) const { return block(begin, 0, end - begin); }
  Strided columnRange(int64_t begin, int64_t end) const { return block(0, begin, rows, end - begin); }

  template <class Function> void forEach(Function function) const {
    for (int64_t i = 0; i < rows; ++i)
      for (int64_t j = 0; j < columns; ++j)
        function(i, j);
  }
};

template <class T> Strided<T> rowMajor(T *data, int64_t rows, int64_t columns) {
  return {data, rows, columns, columns, 1};
}

/// Copies between matrices of one shape that do not overlap, by whole vectors where each has a contiguous axis.
/// For `float`, `double` and their complex numbers.
template <class T> void copy(const Strided<T> &from, const Strided<T> &to);

/// Overwrites the elements below the diagonal of a square matrix with their mirror images.
template <class T> void mirrorUpperTriangle(const Strided<T> &a);

} // namespace sdlc::rt
