#pragma once

#include "runtime/distributed/api/arrangement.h"

namespace sdlc::rt::api {

/// How a C caller's ranks hold one input. Every rank knows all of it.
struct Holding {
  struct Share {
    Box box;
    int64_t entries = 0; ///< Of a sparse matrix.
  };

  /// Refuses blocks that leave a gap or overlap. `shares` has one for each rank; a sparse matrix's have only rows.
  Holding(const sdlc_parameter &parameter, std::vector<int64_t> shape, std::vector<Share> shares);

  InputSize size() const;
  /// The caller's own bounds along an axis, if they follow the arrangement's grid and share the work well enough.
  std::optional<std::vector<int64_t>> suitableBounds(const Arrangement &arrangement, int axis, int axisClass) const;
  /// Of a sparse matrix: how many entries precede a rank's rows.
  int64_t firstEntry(int rank) const;

  std::vector<int64_t> shape;
  std::vector<Share> shares;

private:
  void checkTiling(const char *name) const;

  std::vector<int> distinct; ///< A rank for each different block that is not empty.
};

} // namespace sdlc::rt::api
