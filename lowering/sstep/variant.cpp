#include "lowering/sstep/variant.h"

namespace sdlc::lowering::sstep {

Variant::Variant(LoopOp original) : b(original.getLoc(), original) { loop = cast<LoopOp>(b.clone(*original)); }

Value Variant::firstValue(Value value, IRMapping &first) {
  if (first.contains(value) || isInvariant(loop, value))
    return first.lookupOrDefault(value);
  Operation *op = value.getDefiningOp();
  if (op == nullptr || !visited.insert(op).second || !isPure(op) || op->getNumRegions() > 0 ||
      !llvm::all_of(op->getOperands(), [&](Value each) { return !isArray(each) && firstValue(each, first); }))
    return nullptr;
  return b.clone(*op, first)->getResult(0);
}

void Variant::assumeEqual(Value x, Value y, Operation *before) {
  b.setInsertionPoint(isInvariant(loop, x) && isInvariant(loop, y) ? loop : before);
  Value condition = b.equal(x, y);
  b.setInsertionPoint(before);
  RequireOp::create(b, false, condition, "", ValueRange());
  assumptions.push_back(condition);
}

bool Variant::isCheckedAhead(const Ahead &ahead) const {
  return llvm::all_of(assumptions, [&](Value each) { return ahead.values.contains(each) || isInvariant(loop, each); });
}

/// x = A x says that A is square only by not failing.
void Variant::steadyCarried() {
  for (auto [carried, init, next] :
       llvm::zip(loop.getCarried(), loop.getInits(), loop.getBody()->getTerminator()->getOperands())) {
    const std::optional<Values> extents = sstep::steadyExtents(loop, next);
    for (Operation *user : llvm::make_early_inc_range(carried.getUsers())) {
      if (auto dim = dyn_cast<DimOp>(user); dim && extents && dim->getParentOp() == loop) {
        b.setInsertionPoint(loop);
        assumeEqual(extentsOf(b, init)[dim.getAxis()], (*extents)[dim.getAxis()], dim);
        dim.replaceAllUsesWith((*extents)[dim.getAxis()]);
        dim.erase();
      }
    }
  }
}

bool Variant::steadyExtents() {
  steadyCarried();
  b.setInsertionPoint(loop);
  IRMapping first;
  first.map(loop.getBody()->getArguments(), joined(b.integer(0), loop.getInits()));
  DenseSet<Value> checked;
  for (Operation &op : llvm::make_early_inc_range(*loop.getBody())) {
    if (auto same = dyn_cast<SameOp>(op)) {
      assumeEqual(same.getLhs(), same.getRhs(), same);
      same.replaceAllUsesWith(same.getKept());
      same.erase();
      continue;
    }
    for (Value extent : Values(extentOperands(&op))) {
      b.setInsertionPoint(loop);
      Value steady = isInvariant(loop, extent) ? nullptr : firstValue(extent, first);
      if (!steady)
        continue;
      if (checked.insert(extent).second)
        assumeEqual(extent, steady, &op);
      op.replaceUsesOfWith(extent, steady);
    }
    if (isa<EmptyOp, FullOp>(op) && areValuesDefinedAbove(op.getOperands(), loop.getRegion()))
      op.moveBefore(loop);
  }
  return !assumptions.empty();
}

void Variant::outlineSlices() {
  for (MapOp map : loop.getOps<MapOp>()) {
    for (const Access &read : map.describe().reads) {
      SmallVector<int> axes;
      bool picks = false, plain = read.op != nullptr && !map.isSparse() && isInvariant(loop, read.array);
      for (auto [position, subscript] : llvm::enumerate(read.subscripts)) {
        if (plain && subscript.kind == Subscript::Kind::Uniform)
          picks |= !isInvariant(loop, indicesOf(read)[position]);
        else if (subscript.is(subscript.axis) && isInvariant(loop, map.getExtents()[subscript.axis]))
          axes.push_back(subscript.axis);
        else
          plain = false;
      }
      if (!plain || !picks || axes.size() != 1)
        continue;
      auto load = cast<LoadOp>(read.op);
      Value index = map.getBody()->getArgument(axes[0]), extent = map.getExtents()[axes[0]];
      b.setInsertionPoint(loop);
      Value init = b.empty(extent, load.getType());
      b.setInsertionPoint(map);
      Value slice = b.map(extent, init, Combiner::Assign, [&](ValueRange at) {
        Values operands = load->getOperands();
        llvm::replace(operands, index, at[0]);
        return Values{b.cloneWith(load, operands), at[0]};
      });
      b.setInsertionPoint(load);
      load.replaceAllUsesWith(b.load(slice, index));
      load.erase();
    }
  }
}

} // namespace sdlc::lowering::sstep
