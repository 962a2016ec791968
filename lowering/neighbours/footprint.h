// Which rows a sweep in a loop touches, of the arrays that the loop changes.
#pragma once

#include "lowering/analysis/flow.h"
#include "lowering/analysis/stages.h"

namespace sdlc::lowering {

/// A unit attribute of a sweep: it may run as late as the next `sdl.host "flush"`.
constexpr StringLiteral kDeferred = "deferred";
inline bool isDeferred(SweepOp sweep) { return sweep->hasAttr(kDeferred); }

/// A read that counts only at the first `-offset` or the last `offset` rows, where a periodic grid wraps around.
struct Wrap {
  Value row; ///< In a map's body, a function of the sweep's index and of values from outside.
  int64_t offset;
  Value rows; ///< Of that map.
};

/// Either each tile touches only rows near its own, or the sweep is pinned: it touches only a few fixed rows, as a
/// boundary condition or a source does.
struct Footprint {
  bool pinned = false;
  SmallVector<int64_t> reaches; ///< Of each stage, unless the sweep is pinned. A product's is known only at run time.
  /// The same along axis 1. Empty unless that can be cut into tiles as well.
  SmallVector<int64_t> columnReaches;
  SetVector<Value> pins;   ///< The numbers of those fixed rows.
  SmallVector<Wrap> wraps; ///< These pin the rows that they read, and the rows that they read for.
  DenseSet<Value> whole;   ///< What a pinned sweep touches in any other way, such as a copy of one row.
};

/// For a sweep that stands directly in a loop. Empty if it is of neither kind.
std::optional<Footprint> footprintOf(SweepOp sweep);

} // namespace sdlc::lowering
