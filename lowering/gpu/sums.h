// Sums across threads and blocks, in an order that depends only on the sizes and the grid. "Sum" stands for any
// combiner but `assign`.
#pragma once

#include "lowering/gpu/threads.h"

namespace sdlc::lowering {

/// A thread's part of a sum.
class Sum {
public:
  Sum(Emitter &b, Combiner how, Type type);
  void reset() const;
  void add(Value term) const;

  Combiner how;
  Type type;
  Variable part;

private:
  Emitter *b;
};

/// The same sums for each of many *targets*.
struct SumsByTarget {
  Value targets;
  Value terms;           ///< About how many each has.
  bool termsAreAdjacent; ///< In memory; otherwise targets are.
  ArrayRef<Sum> sums;
  /// Adds the terms `first`, `first + stride`, ... of a target.
  function_ref<void(Value target, Value first, Value stride)> addTerms;
  /// One thread gets a target's totals.
  function_ref<void(Value target, ValueRange totals)> deliver;
};

/// Lanes share a target's terms, and where targets are few, so do the team's blocks.
void emitSums(Launch &launch, const Team &team, const SumsByTarget &work);

/// Adds up `copies` arrays of `targets` elements, which lie one after another for each sum.
void foldCopies(Launch &launch, const Team &team, Value targets, Value copies, ArrayRef<Sum> sums, ValueRange memory,
                function_ref<void(Value target, ValueRange totals)> deliver);

/// Gives every thread of the grid the totals of all threads' parts. It is also a barrier.
SmallVector<Value> totalsOf(Launch &launch, ArrayRef<Sum> sums);

} // namespace sdlc::lowering
