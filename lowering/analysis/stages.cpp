#include "lowering/analysis/stages.h"

#include "lowering/analysis/extents.h"

namespace sdlc::lowering {

/// A producer that had to run further ahead than this would leave the cache before its reader came.
constexpr int64_t kMaxLag = 16;

bool isStage(Operation *op) {
  auto call = dyn_cast<CallOp>(op);
  return isa<MapOp, ProductOp>(op) || (call && call.getRowwise());
}

Stage::Stage(Operation *op, int axis) : op(op), space(cast<IndexSpaceInterface>(op).describe()), axis(axis) {}

Stage::Stage(Operation *op) : Stage(op, -1) { axis = sweepAxis(op, space); }

bool Stage::sharesRows(const Stage &other) const {
  auto isDense = [](Operation *op) { return isa<MapOp>(op) && !cast<MapOp>(op).isSparse(); };
  return rows() && (rows() == other.rows() || (isDense(op) && isDense(other.op) && areNear(rows(), other.rows())));
}

bool Stage::writesRows(size_t result) const {
  const Access &write = space.writes[result];
  return axis >= 0 && !write.subscripts.empty() && write.subscripts[0].is(axis) &&
         knownExtent(write.array, 0, op) == rows();
}

std::optional<Lag> Stage::lagOn(Value value) const {
  if (axis < 0 || !isArray(value) || llvm::is_contained(inits(), value))
    return std::nullopt;
  Lag lag;
  for (const Access &read : space.reads) {
    if (read.array != value)
      continue;
    const Subscript &row = read.subscripts[0];
    if (row.kind == Subscript::Kind::Banded)
      lag.banded = true;
    else if (row.isShiftOf(axis) && row.offset && *row.offset >= -kMaxLag && *row.offset <= kMaxLag)
      lag.rows = std::max(lag.rows, std::abs(*row.offset));
    else
      return std::nullopt;
  }
  return lag;
}

std::optional<Lag> Stage::lagBehind(const Stage &producer, size_t result) const {
  if (!sharesRows(producer) || !producer.writesRows(result))
    return std::nullopt;
  return lagOn(producer.op->getResult(result));
}

SmallVector<Stage, 0> stagesOf(SweepOp sweep) {
  SmallVector<Stage, 0> stages;
  for (auto [op, axis, depth] : llvm::zip(*sweep.getBody(), sweep.getAxes(), sweep.getDepths()))
    stages.emplace_back(&op, static_cast<int>(axis)).depth = static_cast<int>(depth);
  return stages;
}

std::optional<Stage> splitAcrossRows(SweepOp sweep) {
  auto map = dyn_cast<MapOp>(sweep.getBody()->front());
  if (!map || map.isSparse() || sweep.getAxes().size() != 1 || sweep.getAxes()[0] < 0 ||
      sweep.getNumResults() != map.getNumResults())
    return std::nullopt;
  Stage stage(map, static_cast<int>(sweep.getAxes()[0]));
  if (matchContraction(map, stage.space))
    return std::nullopt;
  for (const Access &access : llvm::concat<const Access>(stage.space.writes, stage.space.reads)) {
    if (access.axes() != stage.space.allAxes() || access.subscripts.size() < 2 ||
        !access.subscripts[0].follows(stage.axis))
      continue;
    const int next = access.subscripts[1].axis;
    if (next >= 0 && next != stage.axis && stage.space.roles[next] != Role::Unsplittable)
      return Stage(map, next);
  }
  return std::nullopt;
}

SweepOp reyield(SweepOp sweep, ValueRange values) {
  OpBuilder builder(sweep);
  auto replacement = SweepOp::create(builder, sweep.getLoc(), values.getTypes(), sweep.getRows(), sweep.getAxes(),
                                     sweep.getDepths(), sweep.getReach(), ValueRange(), nullptr);
  replacement.getRegion().takeBody(sweep.getRegion());
  Operation *yield = replacement.getBody()->getTerminator();
  for (auto [value, result] : llvm::zip(values, replacement.getResults()))
    if (auto old = llvm::find(yield->getOperands(), value); old != yield->getOperands().end())
      sweep.getResult(old - yield->getOperands().begin()).replaceAllUsesWith(result);
  yield->setOperands(values);
  sweep.erase();
  return replacement;
}

} // namespace sdlc::lowering
