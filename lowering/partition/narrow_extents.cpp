#include "lowering/partition/narrow_extents.h"

namespace sdlc::lowering {
namespace {

/// The coordinates of a point, or the channels of a pixel.
constexpr int64_t kLargestTiny = 4;

/// The integers that directly follow from one use of another.
SmallVector<Value> followersOf(OpOperand &use) {
  Operation *op = use.getOwner();
  const unsigned number = use.getOperandNumber();
  auto carried = [](LoopOp loop, unsigned position) {
    return SmallVector<Value>{loop.getCarried()[position], loop.getResult(position)};
  };
  if (auto loop = dyn_cast<LoopOp>(op))
    return number > 0 ? carried(loop, number - 1) : SmallVector<Value>{loop.getBody()->getArgument(0)};
  if (isa<YieldOp>(op) || (isa<BreakIfOp>(op) && number > 0))
    return carried(cast<LoopOp>(op->getParentOp()), isa<YieldOp>(op) ? number : number - 1);
  if (isa<scf::YieldOp>(op))
    return {op->getParentOp()->getResult(number)};
  return isPure(op) && op->getNumRegions() == 0 ? SmallVector<Value>(op->getResults()) : SmallVector<Value>();
}

} // namespace

NarrowExtents::NarrowExtents(Kernel kernel) {
  kernel.walk([&](HostOp call) { fromHost.insert_range(call->getResults()); });
  for (size_t next = 0; next < fromHost.size(); ++next)
    for (OpOperand &use : Value(fromHost[next]).getUses())
      for (Value follower : followersOf(use))
        if (follower.getType().isInteger(64))
          fromHost.insert(follower);
}

bool NarrowExtents::contains(Value extent) const {
  return extent && (fromHost.contains(extent) || getConstantIntValue(extent).value_or(INT64_MAX) <= kLargestTiny);
}

} // namespace sdlc::lowering
