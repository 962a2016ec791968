#pragma once

#include "runtime/planner/placement.h"

#include <cstdint>

namespace sdlc::rt {

class Ranks;

struct Interval {
  int64_t begin = 0, end = 0;
  int64_t length() const { return end - begin; }
  bool operator==(const Interval &) const = default;
};

/// Which part of an axis each rank holds. A block of an array is row-major over the stored part of each axis.
struct Split {
  /// Generated code keeps a split in this many words of its stack, and a derived split may point to its parent there.
  static constexpr int kWords = 20;

  // Generated code relies on the places of these five. All count in the whole axis.
  int64_t origin = 0, length = 0;   ///< What this rank stores.
  int64_t ownBegin = 0, ownEnd = 0; ///< The part of that which it owns. The rest is ghosts, which may hold anything.
  int64_t extent = 0;

  GridAxes gridAxes = 0; ///< Those along which the part differs.
  Ranks *ranks = nullptr;

  /// Of the rank with this number in `ranks->group(gridAxes)`.
  Interval stored(int part) const;
  Interval owned(int part) const;
  /// The part that owns an index, in a split whose owned intervals ascend and do not overlap.
  int ownerOf(int64_t index) const;
};

} // namespace sdlc::rt
