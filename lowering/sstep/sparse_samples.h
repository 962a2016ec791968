// The rows that a block's steps take from a sparse matrix. They reach every rank at once, before the steps, so the
// matrix itself may stay split.
#pragma once

#include "lowering/sstep/builder.h"
#include "lowering/sstep/span.h"

namespace sdlc::lowering::sstep {

/// A call that takes rows from an invariant matrix.
struct Take {
  CallOp call;

  Value offsets() { return call.getInputs()[0]; }
  /// The matrix's column indices and entries.
  ValueRange contents() { return call.getInputs().slice(1, 2); }
  Value picks() { return call.getInputs()[3]; }
  Value takenOffsets() { return call.getInputs()[4]; }
};

bool isTake(Operation *op);

/// The takes whose results no look-ahead needs: no check, draw or other sample depends on them.
SmallVector<Take> fetchableTakes(const Span &span);

/// Where a take's rows come from.
struct Source {
  Value isCopied; ///< Whether the matrix is so small that each rank has a copy, and fetches nothing.
  Values copy;    ///< Of its contents; empty arrays unless `isCopied`.
};

Source copyIfSmall(Builder &b, Take take);

/// One take's results for all steps of a block, one after another.
struct Fetched {
  Value width, offsets;
  Values contents;

  /// The results of one step. `mapping` has seen to the ops before the take.
  Values ofStep(Builder &b, Take take, Value step, const IRMapping &mapping) const;
};

/// `stacks` has the picks and their offsets, with a first axis for the step.
Fetched fetch(Builder &b, Take take, const Source &source, Value steps, const DenseMap<Value, Value> &stacks,
              const IRMapping &wholes);

} // namespace sdlc::lowering::sstep
