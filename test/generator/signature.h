#pragma once

#include "sdlc/core/dtype.h"

#include <array>
#include <optional>
#include <vector>

namespace sdlc::generator {

/// Input elements are integers no larger than this.
constexpr int kInputBound = 4;

/// The inputs of a seed's program, in terms of three extents that change from run to run.
struct Signature {
  struct Dense {
    core::DType dtype;
    std::vector<int> axes;
  };

  explicit Signature(uint64_t seed);
  int64_t mostEntries() const { return 9 * (highest[(*sparse)[0]] + highest[(*sparse)[1]]); }

  core::DType dtype; ///< Of most values.
  std::array<int64_t, 3> lowest, highest;
  /// Each extent occurs in these. The first two are int64 scalars.
  std::vector<Dense> dense;
  /// The row and column axes of a sparse matrix, which is the last input.
  std::optional<std::array<int, 2>> sparse;
};

} // namespace sdlc::generator
