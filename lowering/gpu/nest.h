// One pass of a team over the points of a map.
#pragma once

#include "lowering/analysis/stages.h"
#include "lowering/gpu/nest_plan.h"
#include "lowering/gpu/point.h"
#include "lowering/gpu/sums.h"

namespace sdlc::lowering {

/// Rows of a sweep, and who works on them.
struct Tile {
  Team team;
  Value begin, end; ///< Null for all rows.
};

/// Whether the nests of a stage write every element of a result themselves, from its fill and not from its memory.
bool initialises(const Stage &stage, size_t result);

class Nest {
public:
  /// The builder is before all tiles, where the totals start.
  Nest(Launch &launch, const Stage &stage, NestPlan plan);

  /// Whether tiles add to the same targets, or must run in order.
  bool sumsAcrossRows() const { return !plan.summed.empty() && llvm::is_contained(plan.terms, stage->axis); }
  bool needsRowsInOrder() const { return llvm::is_contained(plan.serial, stage->axis); }
  /// On the host, for a stage whose extents it knows.
  SmallVector<Value> hostTargetExtents() const;

  /// Lets each of so many teams keep its own sums across rows. This one is `team`, and has had no tile while `isFirst`.
  void keepPrivateSums(Value hostTeams, Value team, Variable isFirst);
  void emit(const Tile &tile);
  /// Adds up the private sums of the teams that had tiles, after a barrier.
  void joinPrivateSums(Value teams);

  /// The map's scalar results, and each thread's part of them.
  SmallVector<size_t> totalResults;
  SmallVector<Sum, 2> totals;

private:
  struct Range {
    Value begin, length;
  };
  using Indices = SmallVector<Value, 4>;

  StoreOp storeOf(size_t result) const { return cast<StoreOp>(stage->space.writes[result].op); }
  void limitTo(const Tile &tile);
  Range rangeOf(int axis, const Indices &outer);
  Value countOf(ArrayRef<int> axes, const Indices &outer);
  Indices indicesAt(ArrayRef<int> axes, Value position, Indices outer);
  void forEach(ArrayRef<int> axes, const Indices &outer, Value first, Value stride, function_ref<void(Indices)> body);

  void emitRuns(const Team &team);
  void emitRun(const Indices &first);
  void emitTargets(const Team &team);
  void addTerms(const Indices &target, Value first, Value stride);
  void deliver(Value target, ValueRange results);
  void visitSerially(const Indices &outer, size_t depth = 0);
  void visit(MutableArrayRef<Point> points, bool wide = false);
  Value updated(size_t result, Value value, const Place &place);
  void update(size_t result, Value value, const Place &place);

  Launch &launch;
  Emitter &b;
  const Stage *stage;
  MapOp map;
  NestPlan plan;
  SmallVector<Range> ranges;
  SmallVector<Sum, 2> sums;
  SmallVector<Value> privateSums;
  Value privateTeam;
  std::optional<Variable> isFirstTile;
};

} // namespace sdlc::lowering
