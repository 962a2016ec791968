#include "dialect/ops.h"

using namespace mlir;

namespace sdlc::sdl {
namespace {

/// An AxisSet has room for this many indices and a sparse entry's number.
constexpr size_t kMaxIndices = 62;

LogicalResult verifyCount(Operation *op, size_t count, Value array, StringRef what) {
  if (static_cast<int>(count) != rankOf(array))
    return op->emitOpError() << "has " << count << " " << what << " for an array of rank " << rankOf(array);
  return success();
}

LogicalResult verifyPassed(Operation *op, TypeRange passed, TypeRange expected) {
  if (!llvm::equal(passed, expected))
    return op->emitOpError() << "passes (" << passed << ") where (" << expected << ") is expected";
  return success();
}

} // namespace

LogicalResult LoadOp::verify() { return verifyCount(*this, getIndices().size(), getArray(), "indices"); }
LogicalResult EmptyOp::verify() { return verifyCount(*this, getExtents().size(), getResult(), "extents"); }
LogicalResult FullOp::verify() { return verifyCount(*this, getExtents().size(), getResult(), "extents"); }
LogicalResult ReshapeOp::verify() { return verifyCount(*this, getExtents().size(), getResult(), "extents"); }

LogicalResult DimOp::verify() {
  if (getAxis() >= static_cast<uint64_t>(rankOf(getArray())))
    return emitOpError() << "asks for axis " << getAxis() << " of an array of rank " << rankOf(getArray());
  return success();
}

LogicalResult MathOp::verify() {
#define SDLC_MATH(name, operands, accuracy)                                                                            \
  if (getFunction() == #name && getNumOperands() == (operands))                                                        \
    return success();
#include "dialect/math_functions.def"
  return emitOpError() << "knows no function '" << getFunction() << "' of " << getNumOperands() << " operands";
}

LogicalResult CallOp::verify() {
  if (getRowwise() && (getInits().empty() || !llvm::all_of(getInits(), isArray)))
    return emitOpError() << "is rowwise, so its results must be arrays";
  return verifyPassed(*this, getInits().getTypes(), getResultTypes());
}

LogicalResult MapOp::verifyRegions() {
  if (getExtents().size() > kMaxIndices)
    return emitOpError() << "has more than " << kMaxIndices << " indices";
  if (isSparse() && (getPattern().size() != 2 || getExtents().size() < 2))
    return emitOpError() << "along a pattern needs row offsets, column indices and two extents";
  const SmallVector<Type> indices(getExtents().size() + (isSparse() ? 1 : 0), IntegerType::get(getContext(), 64));
  if (!llvm::equal(getBody()->getArgumentTypes(), indices))
    return emitOpError() << "needs " << indices.size() << " block arguments of type i64";
  if (failed(verifyPassed(*this, getInits().getTypes(), getResultTypes())))
    return failure();
  for (Operation &op : *getBody())
    if (op.getNumRegions() > 0 || llvm::any_of(op.getResults(), isArray) ||
        (!isa<StoreOp, AwaitOp>(op) && !isMemoryEffectFree(&op)))
      return op.emitOpError() << "cannot stand in a map, whose body is scalar and cannot fail";
  const auto stores = getStores();
  if (stores.size() != getNumResults())
    return emitOpError() << "has " << stores.size() << " stores for " << getNumResults() << " results";
  for (auto [number, result] : llvm::enumerate(getResults())) {
    StoreOp store = stores[number];
    if (failed(verifyCount(store, store.getIndices().size(), result, "indices")) ||
        failed(verifyPassed(store, store.getValue().getType(), getElementTypeOrSelf(result))))
      return failure();
  }
  return success();
}

LogicalResult LoopOp::verifyRegions() {
  Block *body = getBody();
  if (body->getNumArguments() == 0 || !body->getArgument(0).getType().isInteger(64) ||
      !isa<YieldOp>(body->getTerminator()))
    return emitOpError() << "needs an i64 counter and an sdl.yield";
  if (failed(verifyPassed(*this, getInits().getTypes(), getResultTypes())) ||
      failed(verifyPassed(*this, getInits().getTypes(), ValueRange(getCarried()).getTypes())))
    return failure();
  if (getFixed() && getFixed()->size() != getNumResults())
    return emitOpError() << "needs one set of fixed axes for each carried value";
  for (const MutableOperandRange &passed : getPassedValues())
    if (failed(verifyPassed(passed.getOwner(), passed.getAsOperandRange().getTypes(), getResultTypes())))
      return failure();
  return success();
}

LogicalResult SweepOp::verifyRegions() {
  size_t stages = 0;
  for (Operation &op : getBody()->without_terminator()) {
    if (!isa<IndexSpaceInterface>(op))
      return op.emitOpError() << "cannot be a stage of a sweep";
    ++stages;
  }
  if (getAxes().size() != stages || getDepths().size() != stages)
    return emitOpError() << "needs an axis and a depth for each of its " << stages << " stages";
  if (getDonors().size() != getHeirs().value_or(ArrayRef<int64_t>()).size())
    return emitOpError() << "needs an heir for each reused value";
  return verifyPassed(*this, getBody()->getTerminator()->getOperandTypes(), getResultTypes());
}

} // namespace sdlc::sdl
