#include "lowering/cpu/results.h"

#include "lowering/emit/scalar_ops.h"

namespace sdlc::lowering {

bool isVisitedOnce(const Stage &stage, size_t result, ArrayRef<int> outerLoops) {
  const Access &write = stage.space.writes[result];
  const bool skipsColumns = cast<MapOp>(stage.op).isSparse() && (write.axes() & axisBit(1)) != 0;
  return !skipsColumns && !stage.reduces(result) && covers(stage.space, write, stage.op) &&
         llvm::all_of(outerLoops, [&](int axis) { return write.separates(axis); });
}

Results::Results(Emitter &b, StageFrame &frame, Body &body, const Stage &stage, const LoopPlan &plan)
    : b(b), frame(frame), body(body), plan(plan) {
  for (auto [number, write] : llvm::enumerate(stage.space.writes)) {
    auto op = cast<StoreOp>(write.op);
    const AxisSet axes = body.axesOf(op.getIndices());
    const int level = op.getCombiner() == Combiner::Assign ? static_cast<int>(plan.order.size()) : body.levelOf(axes);
    auto full = stage.inits()[number].getDefiningOp<FullOp>();
    const bool once = full && isVisitedOnce(stage, number, ArrayRef(plan.order).take_front(level));
    outputs.push_back({op, write.array, axes, level, once ? full.getValue() : Value()});
  }
}

Results::Contribution Results::contributionAt(Output &output, Point point) {
  Value value = output.op.getValue();
  auto product = value.getDefiningOp<arith::MulFOp>();
  if (output.op.getCombiner() == Combiner::Add && product && product->getBlock() == output.op->getBlock() &&
      llvm::any_of(plan.order, [&](int axis) { return (output.axes & axisBit(axis)) == 0; }))
    return {body.valueAt(product.getLhs(), point), body.valueAt(product.getRhs(), point)};
  return {body.valueAt(value, point)};
}

Value Results::join(Output &output, Value old, const Contribution &contribution) {
  return contribution.size() == 2 ? b.mulAdd(contribution[0], contribution[1], old)
                                  : combine(b, output.op.getCombiner(), old, contribution[0]);
}

Place Results::placeOf(Output &output, Point point) {
  return body.placeAt(output.array, output.op.getIndices(), output.op.getInbounds(), point);
}

Value Results::oldElement(Output &output, const Place &place) {
  if (output.op.getCombiner() == Combiner::Assign)
    return {};
  return output.start ? b.splat(frame.scalar(output.start), place.lanes) : place.read(b);
}

void Results::accumulate(Output &output, Point point, const Contribution &contribution) {
  Type type = contribution[0].getType();
  Value &accumulator = output.accumulators[point];
  if (!accumulator) {
    const OpBuilder::InsertionGuard guard(b);
    accumulator = b.variable(type);
    moveOutTo(b, body.level(output.level).block);
    LLVM::StoreOp::create(b, identityOf(b, output.op.getCombiner(), type), accumulator);
  }
  Value old = LLVM::LoadOp::create(b, type, accumulator), joined = join(output, old, contribution);
  if (plan.vector >= 0 && !body.variesInLanes(output.axes))
    if (Value mask = body.level(body.levelOf(axisBit(plan.vector))).mask)
      joined = b.select(mask, joined, old);
  LLVM::StoreOp::create(b, joined, accumulator);
}

void Results::store() {
  const SmallVector<Point> points = body.points();
  for (Point point : points) {
    // A result may take the memory of an operand, so a point reads all that it needs before it writes.
    SmallVector<Contribution> contributions;
    SmallVector<Place> places;
    for (Output &output : outputs) {
      contributions.push_back(contributionAt(output, point));
      places.push_back(output.level == static_cast<int>(plan.order.size()) ? placeOf(output, point) : Place());
    }
    for (auto [output, contribution, place] : llvm::zip(outputs, contributions, places)) {
      if (!place.address) {
        accumulate(output, point, contribution);
        continue;
      }
      output.pending = join(output, output.pending ? output.pending : oldElement(output, place), contribution);
      const Point next{point.jam + 1, point.unroll};
      if (next.jam > points.back().jam || body.canonical(next, output.axes) != body.canonical(point, output.axes))
        place.write(b, std::exchange(output.pending, {}));
    }
  }
}

void Results::flush(int level) {
  for (Output &output : outputs) {
    if (output.level != level)
      continue;
    const Combiner how = output.op.getCombiner();
    std::map<Point, Value> totals;
    for (auto [point, accumulator] : std::exchange(output.accumulators, {})) {
      Value part = LLVM::LoadOp::create(b, accumulator.getDefiningOp<LLVM::AllocaOp>().getElemType(), accumulator);
      Value &total = totals[body.canonical(point, output.axes)];
      total = total ? combine(b, how, total, part) : part;
    }
    for (auto [point, total] : totals) {
      const Place place = placeOf(output, point);
      if (lanesOf(total) > place.lanes)
        total = combineLanes(b, how, total);
      place.write(b, combine(b, how, oldElement(output, place), total));
    }
  }
}

} // namespace sdlc::lowering
