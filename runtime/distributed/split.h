#pragma once

#include "runtime/planner/placement.h"

#include <algorithm>
#include <cstdint>

namespace sdlc::rt {

class Ranks;

struct Interval {
  int64_t begin = 0, end = 0;
  int64_t length() const { return end - begin; }
  bool operator==(const Interval &) const = default;
};

/// Its length is 0 where they do not meet.
inline Interval intersection(Interval a, Interval b) {
  const int64_t begin = std::max(a.begin, b.begin);
  return {begin, std::max(begin, std::min(a.end, b.end))};
}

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
  /// A range that includes every part that stores any of these indices, and few others.
  Interval partsNear(Interval indices) const;

  /// Whether every rank stores the same in both, and owns the same.
  bool matches(const Split &other) const;
  /// Whether every rank owns all that it stores in another split of this axis.
  bool ownsAllOf(const Split &other) const;
  bool hasGhosts() const;
  /// Appends words that determine every part, until the next `Ranks::place`.
  void describe(std::vector<int64_t> &words) const;
  /// Sets `parts`, `part` and this rank's intervals from the rest.
  Split &locate();

  // What the parts follow from; entry_points.h gives each rule. Nothing here has a size that grows with the ranks.
  enum class Rule : int32_t { Blocks, Cover, Preimage, Scale, Fence };
  Rule rule = Rule::Blocks;
  int32_t parts = 1, part = 0;
  const Split *parent = nullptr;   ///< Of every rule but Blocks.
  const int64_t *bounds = nullptr; ///< Of uneven blocks; even ones divide `base`.
  int64_t base = 0, ghost = 0;
  int64_t stride = 0, low = 0, high = 0; ///< A preimage's offset is `low`, and a scale's factor is `stride`.
};
static_assert(sizeof(Split) <= Split::kWords * sizeof(int64_t));

} // namespace sdlc::rt
