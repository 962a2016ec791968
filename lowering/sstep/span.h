// The proof that a few vectors span every wide value of a block of iterations. The body may do three things to wide
// values: combine them with narrow coefficients, apply invariant linear operators, and take inner products.
#pragma once

#include "lowering/sstep/ahead.h"

#include <llvm/ADT/MapVector.h>

namespace sdlc::lowering::sstep {

/// Rows or columns of data that the state does not affect, as one load reads them along the wide index.
struct Panel {
  LoadOp load;
  int wide = 0;
  int free = -1;       ///< The index of the load's map that picks a vector; -1 where there is one vector.
  bool varies = false; ///< Each iteration has its own.

  MapOp map() const { return cast<MapOp>(load->getParentOp()); }
};

/// What a load reads along the wide indices: a wide vector, or else a panel's vector at the reader's index `free`.
struct Factor {
  Value vector;
  int panel = -1, free = -1;
};

/// A linear function of one wide value that is the same in every iteration.
struct Operator {
  Value input;
  SetVector<Operation *> ops; ///< Producers first.
  Value output() const { return ops.back()->getResult(0); }
};

/// Wide values that are added to each other. They share a basis, and one operator at most leads to the next phase.
struct Phase {
  SmallVector<Value> shape;
  SmallVector<Value> passive; ///< Sources that no operator ever reaches.
  Operator leaving;
  int next = -1;
};

/// A map that files a wide value in one slice of a matrix, which the loop carries and never reads.
struct Record {
  MapOp store;
  Value vector;
  int axis = 0; ///< The one that numbers the slices.
};

enum class BasisKind : uint8_t {
  Powers,  ///< Polynomials in the operators, applied to the sources.
  Samples, ///< The sources, and the panels that the block's steps pick.
  Constant ///< The sources and invariant panels, so that one block serves the whole loop.
};

struct Span {
  Span(LoopOp loop, Wide wide) : loop(loop), wide(std::move(wide)) {}
  LoopOp loop;
  Wide wide;
  Ahead ahead;
  BasisKind kind = BasisKind::Powers;
  Type element;

  /// Each wide value that gets coordinates.
  llvm::MapVector<Value, int> phaseOf;
  SmallVector<Phase, 0> phases;
  /// The carried or invariant vectors that start a chain of powers.
  SmallVector<Value> chains;
  /// What the body passes to carried values that feed no other, such as x in `x += alpha * p`. No later iteration mends
  /// their errors. Only a basis of powers in the loop's own precision has any.
  DenseSet<Value> accumulators;
  DenseMap<Value, Record> records; ///< By each name of the matrix, which is wide but has no coordinates.
  SmallVector<Panel> panels;
  /// The operators in one round of the phases, and the most that one iteration applies in a row.
  int period = 0, depth = 0;

  DenseMap<Operation *, DenseMap<Operation *, Factor>> combinations; ///< By map and load.
  llvm::MapVector<Operation *, Operator> applications;               ///< By the last op.
  llvm::MapVector<Operation *, std::array<Factor, 2>> products;

  bool isInvariant(Value value) const { return sstep::isInvariant(loop, value); }
  bool isWide(Value value) const { return wide.arrays.contains(value); }
  /// Whether a value is wide and follows from earlier iterations' sums.
  bool isState(Value value) const { return isWide(value) && !ahead.values.contains(value) && !ahead.isBatched(value); }
  bool isCarried(Value value) const { return isa<BlockArgument>(value) && !isInvariant(value); }
  int phase(const Factor &factor) const { return factor.vector ? phaseOf.lookup(factor.vector) : 0; }
  /// Whether the Gram matrix may give this product with more error than the classical loop has.
  bool needsGuard(const std::array<Factor, 2> &product) const {
    return kind == BasisKind::Samples ? product[0].vector && product[1].vector : product[0].vector || product[1].vector;
  }
  bool isGuarded() const {
    return llvm::any_of(products, [&](const auto &each) { return needsGuard(each.second); });
  }
};

/// Why a candidate does not qualify, and the line that is to blame.
struct Obstacle {
  Obstacle(Operation *op, StringRef reason) : where(op->getLoc()), reason(reason) {}
  Location where;
  StringRef reason;
};
using Verdict = std::optional<Obstacle>;

/// Fills in a new span.
Verdict findSpan(Span &span);

/// Fills in a new span in which no state is wide, so that it may change in any way. A block then only fetches its
/// samples at once, and every rank runs its steps in full.
Verdict findSamples(Span &span);

/// Orders the phases by their operators, and finds the chains and their depth.
Verdict linkPhases(Span &span);

/// The values of a map's body that depend on some of its indices.
DenseSet<Value> dependentValues(MapOp map, AxisSet indices);

} // namespace sdlc::lowering::sstep
