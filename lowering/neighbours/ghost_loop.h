// Loops of a partitioned kernel that compute their ghosts as the ghosts' owners do.
#pragma once

#include "lowering/analysis/maps.h"

namespace sdlc::lowering {

/// Null unless an extent is the length of this rank's part of an `sdl.divide`.
DivideOp divideOf(Value extent);
inline bool hasGhosts(DivideOp divide) { return !matchPattern(divide.getGhost(), m_Zero()); }

struct GhostLoop {
  LoopOp loop;
  SmallVector<AwaitOp> awaits;
  SmallVector<Value> carried, constants; ///< The arrays with ghosts that a step starts from.
  SetVector<int64_t> classes;            ///< Those with ghosts.
  int64_t reach = 0;                     ///< How many ghosts one step spoils.
  SmallVector<Value> space;              ///< The extents of its largest map.
  int64_t operations = 0, bytes = 0;     ///< Of one step, at one point of that.
};

/// Takes a loop of sweeps. Empty unless exchanges of ghosts are all that its steps need of other ranks.
std::optional<GhostLoop> analyseGhosts(LoopOp loop);

} // namespace sdlc::lowering
