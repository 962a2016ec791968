#pragma once

#include "lowering/sstep/basis.h"

namespace sdlc::lowering::sstep {

struct Steps {
  Values carried;  ///< The loop's values, with coordinates for the wide ones.
  Value completed; ///< The iterations that ran to their end.
  Value exited;    ///< Whether the next one took an exit.
};

/// Runs the user's loop body on coordinates, until the basis is used up, an exit is taken or an iteration fails the
/// guard. An iteration that fails leaves no trace.
Steps runOnCoordinates(Builder &b, const Span &span, const Start &start, const Basis &basis);

/// For each carried value, the axes along which it keeps its extent.
SmallVector<int64_t> fixedAxes(const Span &span);

} // namespace sdlc::lowering::sstep
