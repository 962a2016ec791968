#pragma once

#include "runtime/distributed/sparse/halo.h"
#include "runtime/sparse/csr.h"

#include <optional>

namespace sdlc::rt::sparse {

/// The range of x that a rank's rows read. Where many entries are remote, it is cheaper to assemble that range than to
/// copy them into a border and visit the rows twice. Only the elements that are read are fetched into it.
struct XWindow {
  /// None unless many entries are remote, and the window is no larger than their border would be.
  template <class T> static std::optional<XWindow> of(const Matrix<T> &matrix, Interval own);

  template <class T> Matrix<T> columnsOf(Matrix<T> matrix) const {
    matrix.columns = range.length();
    matrix.firstColumn = static_cast<int32_t>(range.begin);
    return matrix;
  }

  template <class T> void placeOwn(const T *x, T *window) const {
    std::copy_n(x, own.length(), window + (own.begin - range.begin));
  }
  template <class T> void placeGhosts(const T *received, T *window) const {
    for (const int32_t ghost : ghosts)
      window[ghost - range.begin] = *received++;
  }

  Interval own, range;
  std::vector<int32_t> ghosts;
};

} // namespace sdlc::rt::sparse
