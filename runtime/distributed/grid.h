#pragma once

#include "runtime/planner/placement.h"

namespace sdlc::rt {

/// The process grid as one rank sees it. A rank's *part* along some axes is the row-major number of its coordinates
/// along them.
struct Grid {
  std::vector<int> extents;
  int rank = 0;

  int parts(GridAxes axes) const;
  int partOf(int anyRank, GridAxes axes) const;
  int ownPart(GridAxes axes) const { return partOf(rank, axes); }
  /// The rank that has this part along these axes, and the coordinates of `anyRank` along the others.
  int withPart(int anyRank, GridAxes axes, int part) const;
  /// The rank with this number in this rank's group along these axes.
  int member(GridAxes axes, int part) const { return withPart(rank, axes, part); }
};

} // namespace sdlc::rt
