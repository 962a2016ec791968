#include "lowering/sstep/builder.h"

namespace sdlc::lowering::sstep {

ValueRange extentOperands(Operation *op) {
  return TypeSwitch<Operation *, ValueRange>(op)
      .Case<MapOp, EmptyOp, FullOp, ReshapeOp>([](auto sized) { return sized.getExtents(); })
      .Default(ValueRange());
}

Value Builder::atMost(Value a, Value b) {
  return isa<FloatType>(a.getType()) ? createOrFold<arith::CmpFOp>(arith::CmpFPredicate::OLE, a, b)
                                     : createOrFold<arith::CmpIOp>(arith::CmpIPredicate::sle, a, b);
}

Value Builder::equal(Value a, Value b) {
  return isa<FloatType>(a.getType()) ? createOrFold<arith::CmpFOp>(arith::CmpFPredicate::OEQ, a, b)
                                     : createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, a, b);
}

Value Builder::convert(Value value, Type type) {
  if (value.getType() == type)
    return value;
  if (!isa<FloatType>(value.getType()))
    return arith::SIToFPOp::create(*this, type, value);
  return type.isF64() ? arith::ExtFOp::create(*this, type, value).getResult()
                      : arith::TruncFOp::create(*this, type, value).getResult();
}

Value Builder::zeros(ValueRange extents, Type type) {
  Value zero = arith::ConstantOp::create(*this, getZeroAttr(type ? type : getF64Type()));
  return extents.empty() ? zero : FullOp::create(*this, arrayType(extents.size(), zero.getType()), zero, extents);
}

Value Builder::map(ValueRange extents, Value init, Combiner combiner, function_ref<Values(ValueRange)> body,
                   ValueRange pattern) {
  auto map = MapOp::create(*this, extents, pattern, init);
  const InsertionGuard guard(*this);
  setInsertionPointToStart(map.getBody());
  const Values stored = body(map.getBody()->getArguments());
  StoreOp::create(*this, combiner, stored.front(), ArrayRef(stored).drop_front(), true);
  return map.getResult(0);
}

Value Builder::setRow(Value array, Value row, ValueRange extents, function_ref<Value(ValueRange)> element) {
  return map(extents, array, Combiner::Assign,
             [&](ValueRange at) { return joined(convert(element(at), getElementTypeOrSelf(array)), row, at); });
}

Operation *Builder::cloneNarrow(Operation *op, IRMapping &mapping) {
  for (Value extent : extentOperands(op)) {
    Value copy = mapping.lookupOrDefault(extent);
    if (extent.getParentBlock() == op->getBlock() && !copy.getDefiningOp<HostOp>())
      mapping.map(extent, whole(copy));
  }
  return clone(*op, mapping);
}

Values Builder::loop(Value count, ValueRange inits, function_ref<Values(Value, ValueRange)> body,
                     ArrayRef<int64_t> fixed) {
  SmallVector<int64_t> axes(fixed);
  for (Value init : inits.drop_front(fixed.size()))
    axes.push_back(static_cast<int64_t>(axisBit(rankOf(init)) - 1));
  auto loop = LoopOp::create(*this, inits.getTypes(), count, inits, getDenseI64ArrayAttr(axes));
  const InsertionGuard guard(*this);
  Block *block = createBlock(&loop.getRegion());
  for (Value like : joined(count, inits))
    block->addArgument(like.getType(), getLoc());
  Operation *yield = YieldOp::create(*this, ValueRange());
  setInsertionPoint(yield);
  yield->setOperands(body(block->getArgument(0), loop.getCarried()));
  return loop.getResults();
}

Values Builder::branch(Value condition, function_ref<Values(bool)> side) {
  // The results' types are known only once a side is written.
  auto draft = scf::IfOp::create(*this, condition, true);
  for (Block *block : {draft.thenBlock(), draft.elseBlock()}) {
    const InsertionGuard guard(*this);
    setInsertionPoint(block->getTerminator());
    const Values results = side(block == draft.thenBlock());
    block->getTerminator()->setOperands(results);
  }
  auto branch = scf::IfOp::create(*this, draft.thenYield().getOperandTypes(), condition, false, false);
  branch.getThenRegion().takeBody(draft.getThenRegion());
  branch.getElseRegion().takeBody(draft.getElseRegion());
  draft.erase();
  return branch.getResults();
}

} // namespace sdlc::lowering::sstep
