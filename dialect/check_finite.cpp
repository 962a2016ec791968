#include "dialect/check_finite.h"

#include "dialect/ops.h"

using namespace mlir;

namespace sdlc::sdl {
namespace {

bool isFloating(Value value) { return isa<FloatType>(getElementTypeOrSelf(value)); }

Value isFinite(ImplicitLocOpBuilder &b, Value scalar) {
  Value infinity = arith::ConstantOp::create(b, b.getFloatAttr(scalar.getType(), HUGE_VAL));
  return arith::CmpFOp::create(b, arith::CmpFPredicate::OLT, math::AbsFOp::create(b, scalar), infinity);
}

Value allFinite(ImplicitLocOpBuilder &b, Value value) {
  if (!isArray(value))
    return isFinite(b, value);
  SmallVector<Value> extents;
  for (int axis = 0; axis < rankOf(value); ++axis)
    extents.push_back(DimOp::create(b, value, axis));
  auto map = MapOp::create(b, extents, ValueRange(), ValueRange{arith::ConstantOp::create(b, b.getBoolAttr(true))});
  const OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(map.getBody());
  Value element = LoadOp::create(b, value, map.getBody()->getArguments(), true);
  StoreOp::create(b, Combiner::Min, isFinite(b, element), ValueRange(), true);
  return map.getResult(0);
}

/// Whether a use passes its value on only to a selection or a test. `excused` holds such values, for all later ops.
bool isExcused(OpOperand &use, const DenseSet<Value> &excused) {
  Operation *user = use.getOwner();
  if (isa<arith::SelectOp, arith::CmpFOp, DimOp>(user))
    return true;
  if (auto store = dyn_cast<StoreOp>(user)) {
    auto map = cast<MapOp>(store->getParentOp());
    const auto stores = map.getStores();
    return excused.contains(map.getResult(llvm::find(stores, store) - stores.begin()));
  }
  return user->getNumResults() == 1 && excused.contains(user->getResult(0));
}

} // namespace

void insertFiniteChecks(func::FuncOp kernel) {
  SmallVector<Operation *> ops;
  kernel.getBody().walk([&](Operation *op) { ops.push_back(op); });
  DenseSet<Value> excused;
  for (Operation *op : llvm::reverse(ops))
    for (Value result : op->getResults())
      if (llvm::all_of(result.getUses(), [&](OpOperand &use) { return isExcused(use, excused); }))
        excused.insert(result);

  auto b = ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), &kernel.front());
  auto check = [&](Value value, StringRef message) {
    if (isFloating(value) && !excused.contains(value))
      RequireOp::create(b, false, allFinite(b, value), message, ValueRange());
  };
  for (BlockArgument input : kernel.getArguments()) {
    auto name = kernel.getArgAttrOfType<StringAttr>(input.getArgNumber(), "sdl.name");
    check(input, (name ? "the input " + name.str() : "an input") + " holds a NaN or an infinity");
  }
  for (Operation *op : ops) {
    if (isa<MapOp>(op->getParentOp()) || isa<arith::ConstantOp, EmptyOp, FullOp, LoopOp, scf::IfOp>(op))
      continue;
    b.setLoc(op->getLoc());
    b.setInsertionPointAfter(op);
    for (Value result : op->getResults())
      check(result, "this line gives a NaN or an infinity");
  }
}

} // namespace sdlc::sdl
