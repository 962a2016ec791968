#pragma once

#include "dialect/ops.h"

namespace sdlc::lowering {

using Kernel = mlir::func::FuncOp;

// simplify/: the global program, one op per array.

/// Folds, removes repeated and dead work, moves scalars and extent checks to where their operands are known, and gives
/// extents that were checked to be equal one name. Other passes expect its result and end with it.
void tidy(Kernel kernel);
/// Finds the extents that loops and branches keep.
void inferExtents(Kernel kernel);
/// Substitutes slices, transposes and broadcasts into the maps that read them.
void inlineViews(Kernel kernel);
/// Moves loop-invariant array work out of loops.
void hoistInvariants(Kernel kernel);
/// Turns sparse products with vectors into `sdl.inspect` and `sdl.product`.
void inspectMatrices(Kernel kernel);
/// Substitutes element-wise maps into their readers where that costs less than storing them, and turns the assignment
/// of nearly a whole array into an element-wise map.
void inlineMaps(Kernel kernel);
/// Splits an update that reads other elements of its own array, so that it can be done in place.
void isolateUpdates(Kernel kernel);
/// Computes a sliver or the transpose of an array over all pairs of points directly, where a reader wants that.
void narrowPairs(Kernel kernel);
/// Accumulates float sums in double.
void widenSums(Kernel kernel);

// fuse/: the schedule.

/// Lets a loop that never addresses its vectors by position run in a sparse layout's own numbering.
void reorderLoops(Kernel kernel);
/// Copies an operand that a map reads many times with a stride into one that it reads contiguously.
void packOperands(Kernel kernel);
/// Moves a loop's first sweep to the end of the iteration before, where it can share a pass with the last.
void rotateLoops(Kernel kernel);
/// Computes an array over all pairs of points again for each sweep that reads it. `tidy` would undo this.
void recomputePairs(Kernel kernel);
/// Groups maps, products and rowwise calls into `sdl.sweep` ops.
void formSweeps(Kernel kernel);
/// Merges the stages of a sweep that can share one loop nest.
void mergeStages(Kernel kernel);

// memory/

/// Keeps values in tiles where it can, updates in place, and says where references are taken and dropped.
void planMemory(Kernel kernel);

} // namespace sdlc::lowering
