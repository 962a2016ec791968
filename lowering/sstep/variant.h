// A loop that does not qualify as it stands may have a variant that does. The variant is only analysed and copied from.
#pragma once

#include "lowering/sstep/ahead.h"
#include "lowering/sstep/builder.h"

namespace sdlc::lowering::sstep {

/// A copy of a loop, placed before it for as long as this object lives.
class Variant {
public:
  explicit Variant(LoopOp original);
  Variant(const Variant &) = delete;
  ~Variant() { loop.erase(); }

  /// Assumes that extents keep their first value, as those of a moving slice do until it meets the end of its array.
  /// Checks of that send the other iterations to the classical loop. False if there is nothing to assume.
  bool steadyExtents();

  /// Whether a block can test those assumptions before it starts.
  bool isCheckedAhead(const Ahead &ahead) const;

  /// Gives each row or column that a map reads from an invariant matrix a map of its own.
  void outlineSlices();

  LoopOp loop;

private:
  /// A scalar's value in the first iteration; null unless pure scalar ops give it.
  Value firstValue(Value value, IRMapping &first);

  void steadyCarried();
  void assumeEqual(Value x, Value y, Operation *before);

  Builder b;
  Values assumptions;
  DenseSet<Operation *> visited; ///< By `firstValue`.
};

} // namespace sdlc::lowering::sstep
