#pragma once

#include "runtime/core/context.h"
#include "runtime/distributed/group.h"
#include "runtime/distributed/split.h"

namespace sdlc::rt {

/// A context's share in a run on several ranks: the communicator, the current call's placement, and its traffic.
class Ranks {
public:
  Group &world();
  /// The ranks that differ from this one only along these axes, numbered in row-major order. Every rank of the world
  /// calls it, as the first call for some axes makes a communicator.
  Group &group(GridAxes axes);

  /// Starts a call. All classes are cut evenly, until `cut` says otherwise.
  void place(const Placement &placement);
  /// Where an axis of this class has the extent `bounds.back()`, its blocks are these.
  void cut(int axisClass, std::vector<int64_t> bounds);
  /// The blocks of an axis of a class, without ghosts. Class -1 is never split.
  Split divide(int axisClass, int64_t extent);

  /// "file:line" of the op to which traffic is now charged.
  const char *line = "";
};

/// The part of an array that one rank holds: an interval of each axis.
using Box = std::vector<Interval>;

/// Fills `to` from the ranks' `from`. Each rank knows only its own two boxes. The first boxes cover the array, and two
/// of them are equal or disjoint; the second may be any.
void redistribute(Group &group, int64_t elementBytes, const void *from, const Box &fromBox, void *to, const Box &toBox);

} // namespace sdlc::rt
