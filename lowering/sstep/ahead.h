// What later iterations will compute whatever the wide state is: the samples that they draw, and work on those alone.
#pragma once

#include "lowering/sstep/wide.h"

namespace sdlc::lowering::sstep {

struct Ahead {
  Ahead() = default;
  Ahead(LoopOp loop, const Wide &wide);

  /// Values that a copy of the loop can compute without any sum along the wide axis: counters, draws and indices.
  DenseSet<Value> values;
  /// Wide maps of those and of each other, and other reads of a matrix. One map with one more index does such work for
  /// a whole block.
  SetVector<Operation *> batched;

  bool isBatched(Value value) const { return batched.contains(value.getDefiningOp()); }
};

/// Whether an op reads floating-point numbers from an invariant matrix, which ranks may well share between them.
bool readsMatrix(LoopOp loop, Operation *op);

/// An array's extents, if all of them are the same in each iteration. A scalar has none.
std::optional<SmallVector<Value>> steadyExtents(LoopOp loop, Value value);

} // namespace sdlc::lowering::sstep
