// The wide part of one block: the basis V of each phase, one vector to a row, and the Gram matrices V V'. Both are in
// double, whatever the loop's own type.
#pragma once

#include "lowering/sstep/sparse_samples.h"

#include <map>

namespace sdlc::lowering::sstep {

/// The interval of a Chebyshev basis. A half-width of 0 says that none is known yet, and selects plain powers.
struct Interval {
  Value centre, half;
  Value damped; ///< One bit for each chain, as runtime/sstep/recurrence.h explains.

  Values pack() const { return {centre, half, damped}; }
};

struct Basis {
  Value steps; ///< How many iterations it serves.
  Values rows, vectors, norms;
  std::map<std::pair<int, int>, Value> grams; ///< By phases, the lower first.
  DenseMap<Value, Value> rowOfSource;
  Value usable; ///< Nothing has overflowed or underflowed.
  Value limit;  ///< The guard's K in S(u) S(v) <= K |u| |v|.

  Interval interval; ///< Of the chains, in which row `level * chains + c` is that level of chain c.
  Value levels;

  Values firstRows, widths;               ///< Of the panels. Vector j of step t is row `first + t * width + j`.
  DenseMap<Value, Value> stacks;          ///< Values of the loop, with a first axis for the step.
  DenseMap<Operation *, Fetched> fetched; ///< By take.
};

/// Where a block starts.
struct Start {
  Value counter;
  /// Maps the carried values to their present ones, and narrow invariants to copies that no rank splits.
  IRMapping values;
  llvm::MapVector<Operation *, Source> sources; ///< Of the takes that a block fetches.
};

/// The present value of a carried or invariant vector.
inline Value sourceValue(const Span &span, const Start &start, Value source) {
  return span.isCarried(source) ? start.values.lookup(source) : source;
}

/// Allocates a phase's basis with `reserved` rows of zeros, followed by the passive sources.
void startBasis(Builder &b, const Span &span, const Start &start, Basis &basis, int phase, Value reserved);

void buildChains(Builder &b, const Span &span, const Start &start, Basis &basis);
/// The interval for the next block, from this one's Ritz values. Also finds chains that have underflowed.
Interval widenInterval(Builder &b, const Span &span, Basis &basis);

/// Lowers `steps` to the first step that would fail a check.
void buildPanels(Builder &b, const Span &span, const Start &start, Basis &basis);

/// Repeats an op of narrow work for one step of a block, or reads its results from what the block has prepared.
/// Returns the copy, if it has made one.
Operation *replay(Builder &b, const Span &span, const Basis &basis, Operation *op, Value step, IRMapping &mapping);

/// Stands for a check that every step of the block has passed. What that protects must still not run for a step after
/// the last.
void replayCheck(Builder &b, const Basis &basis, RequireOp check, Value step);

void buildGrams(Builder &b, const Span &span, Basis &basis);

/// V' c, in the loop's type.
Value recover(Builder &b, const Span &span, const Basis &basis, int phase, Value coordinates);

} // namespace sdlc::lowering::sstep
