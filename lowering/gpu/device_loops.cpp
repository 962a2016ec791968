#include "lowering/gpu/device_loops.h"

#include "runtime/gpu/workspace.h"

namespace sdlc::lowering {
namespace {

/// The time to compile a kernel grows faster than its length.
constexpr int kMaxStages = 96;

bool hasOuterExtents(LoopOp loop, Value array, Operation *at) {
  return llvm::all_of(llvm::seq(rankOf(array)), [&](int axis) {
    Value extent = knownExtent(array, axis, at);
    return extent && !isDefinedIn(loop, extent);
  });
}

bool sidesAgree(LoopOp loop, scf::IfOp branch) {
  return llvm::all_of(branch.getResults(), [&](OpResult result) {
    Value first = branch.thenYield().getOperand(result.getResultNumber());
    Value second = branch.elseYield().getOperand(result.getResultNumber());
    return hasOuterExtents(loop, first, branch.thenYield()) && llvm::all_of(llvm::seq(rankOf(result)), [&](int axis) {
             return knownExtent(first, axis, branch.thenYield()) == knownExtent(second, axis, branch.elseYield());
           });
  });
}

bool keepsExtents(LoopOp loop) {
  return llvm::all_of(llvm::enumerate(loop.getInits()),
                      [&](auto init) { return loop.getFixedAxes(init.index()) == axisBit(rankOf(init.value())) - 1; });
}

bool runsOnDevice(LoopOp loop, Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<EmptyOp, FullOp, ReshapeOp>([&](auto array) {
        return llvm::none_of(array.getExtents(), [&](Value extent) { return isDefinedIn(loop, extent); });
      })
      .Case([](LoopOp inner) { return keepsExtents(inner); })
      .Case([&](scf::IfOp branch) { return sidesAgree(loop, branch); })
      .Case<RequireOp, SameOp>(isDeviceCheck)
      .Case<SweepOp, MapOp, ProductOp, LoadOp, StoreOp, DimOp, BreakIfOp, YieldOp, scf::YieldOp>(
          [](auto) { return true; })
      .Default([](Operation *other) { return isArithmetic(other) && !isa<GridAxesOp>(other); });
}

} // namespace

bool isDefinedIn(Operation *op, Value value) { return op->isAncestor(value.getParentBlock()->getParentOp()); }

bool isScalar(Value value) { return value.getType().isIntOrFloat(); }

bool isArithmetic(Operation *op) {
  return op->getNumResults() == 1 && isScalar(op->getResult(0)) && isPure(op) && op->getNumRegions() == 0 &&
         llvm::all_of(op->getOperands(), isScalar);
}

bool isDeviceCheck(Operation *op) {
  return isa<RequireOp, SameOp>(op) && op->getNumOperands() <= 1 + rt::gpu::kMaxReportedValues &&
         llvm::none_of(op->getOperands(), isArray);
}

bool staysOnDevice(LoopOp loop) {
  int stages = 0;
  bool touchesElements = false;
  const WalkResult walk = loop.walk([&](Operation *op) {
    stages += isa<MapOp, ProductOp>(op) ? 1 : 0;
    touchesElements |= isa<MapOp, ProductOp, LoadOp>(op);
    return runsOnDevice(loop, op) && stages <= kMaxStages ? WalkResult::advance() : WalkResult::interrupt();
  });
  return touchesElements && !walk.wasInterrupted();
}

} // namespace sdlc::lowering
