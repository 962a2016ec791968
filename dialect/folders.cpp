#include "dialect/ops.h"

#include <mlir/IR/Matchers.h>
#include <mlir/IR/PatternMatch.h>

using namespace mlir;

namespace sdlc::sdl {
namespace {

/// The array whose extent along `axis` this one takes over; null if there is none.
Value shapeParent(Value array, int axis) {
  auto result = dyn_cast<OpResult>(array);
  Operation *op = result ? result.getOwner() : array.getParentBlock()->getParentOp();
  if (auto loop = dyn_cast<LoopOp>(op)) {
    const unsigned carried = result ? result.getResultNumber() : cast<BlockArgument>(array).getArgNumber() - 1;
    return (loop.getFixedAxes(carried) & axisBit(axis)) != 0 ? loop.getInits()[carried] : Value();
  }
  if (!result)
    return {};
  if (auto described = dyn_cast<IndexSpaceInterface>(op))
    return described.getInits()[result.getResultNumber()];
  if (auto permute = dyn_cast<PermuteOp>(op))
    return permute.getVector();
  if (auto allreduce = dyn_cast<AllreduceOp>(op))
    return allreduce.getValues()[result.getResultNumber()];
  if (isa<HaloOp, EntriesOp>(op))
    return op->getOperand(0);
  if (auto scatter = dyn_cast<ScatterOp>(op))
    return scatter.getArray();
  if (auto route = dyn_cast<RouteOp>(op); route && array == route.getPositions())
    return route.getIndices();
  if (auto sweep = dyn_cast<SweepOp>(op))
    return sweep.getBody()->getTerminator()->getOperand(result.getResultNumber());
  if (auto launch = dyn_cast<scf::ExecuteRegionOp>(op))
    return launch.getRegion().front().getTerminator()->getOperand(result.getResultNumber());
  return {};
}

Value shapeSource(Value array, int axis) {
  while (Value parent = shapeParent(array, axis))
    array = parent;
  return array;
}

/// What the checks before `at` have replaced an extent with.
Value representative(Value extent, Operation *at) {
  // A replaced extent has no later use, so the search of all uses can often be spared.
  if (isa<MapOp>(at) && llvm::is_contained(at->getOperands(), extent))
    return extent;
  for (Operation *user : extent.getUsers())
    if (auto same = dyn_cast<SameOp>(user); same && same.getKept() != extent && precedes(same, at))
      return representative(same.getKept(), at);
  return extent;
}

Value declaredExtent(Value source, int axis) {
  Operation *op = source.getDefiningOp();
  if (op == nullptr)
    return {};
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case<EmptyOp, FullOp, ReshapeOp, GatherOp, Move>([&](auto creation) { return creation.getExtents()[axis]; })
      .Default(Value());
}

/// The floored quotient and remainder of two constants.
std::optional<std::pair<APInt, APInt>> divide(Attribute lhs, Attribute rhs) {
  auto a = dyn_cast_or_null<IntegerAttr>(lhs), b = dyn_cast_or_null<IntegerAttr>(rhs);
  if (!a || !b)
    return std::nullopt;
  if (b.getValue().isZero())
    return std::pair{b.getValue(), b.getValue()};
  APInt quotient = llvm::APIntOps::RoundingSDiv(a.getValue(), b.getValue(), APInt::Rounding::DOWN);
  return std::pair{quotient, a.getValue() - quotient * b.getValue()};
}

} // namespace

bool precedes(Operation *first, Operation *second) {
  Operation *sibling = first->getBlock()->findAncestorOpInBlock(*second);
  return sibling != nullptr && first->isBeforeInBlock(sibling);
}

Value SameOp::getKept() {
  Value lhs = getLhs(), rhs = getRhs();
  if (matchPattern(lhs, m_Constant()) || matchPattern(rhs, m_Constant()))
    return matchPattern(lhs, m_Constant()) ? lhs : rhs;
  if (lhs.getParentBlock() != rhs.getParentBlock())
    return lhs.getParentRegion()->isAncestor(rhs.getParentRegion()) ? lhs : rhs;
  auto left = dyn_cast<BlockArgument>(lhs), right = dyn_cast<BlockArgument>(rhs);
  if (left || right)
    return left && (!right || left.getArgNumber() < right.getArgNumber()) ? lhs : rhs;
  if (lhs.getDefiningOp() == rhs.getDefiningOp())
    return cast<OpResult>(lhs).getResultNumber() < cast<OpResult>(rhs).getResultNumber() ? lhs : rhs;
  return lhs.getDefiningOp()->isBeforeInBlock(rhs.getDefiningOp()) ? lhs : rhs;
}

Value knownExtent(Value array, int axis, Operation *at) {
  Value source = shapeSource(array, axis);
  if (Value extent = declaredExtent(source, axis))
    return representative(extent, at);
  for (Operation *user : source.getUsers())
    if (auto dim = dyn_cast<DimOp>(user); dim && static_cast<int>(dim.getAxis()) == axis && precedes(dim, at))
      return representative(dim, at);
  return {};
}

OpFoldResult DimOp::fold(FoldAdaptor) {
  Value source = shapeSource(getArray(), static_cast<int>(getAxis()));
  if (Value extent = declaredExtent(source, static_cast<int>(getAxis())))
    return extent;
  if (source == getArray())
    return {};
  getArrayMutable().assign(source);
  return getResult();
}

OpFoldResult LoadOp::fold(FoldAdaptor) {
  auto full = getArray().getDefiningOp<FullOp>();
  if (full &&
      (getInbounds() || matchPattern(full.getValue(), m_Zero()) || matchPattern(full.getValue(), m_PosZeroFloat())))
    return full.getValue();
  return {};
}

OpFoldResult ReshapeOp::fold(FoldAdaptor) {
  if (auto inner = getArray().getDefiningOp<ReshapeOp>()) {
    getArrayMutable().assign(inner.getArray());
    return getResult();
  }
  if (getArray().getType() != getType() || (*this)->getBlock() == nullptr)
    return {};
  for (int axis = 0; axis < rankOf(getArray()); ++axis)
    if (knownExtent(getArray(), axis, *this) != getExtents()[axis])
      return {};
  return getArray();
}

OpFoldResult FloorDivOp::fold(FoldAdaptor adaptor) {
  if (matchPattern(getRhs(), m_One()))
    return getLhs();
  auto result = divide(adaptor.getLhs(), adaptor.getRhs());
  return result ? IntegerAttr::get(getType(), result->first) : OpFoldResult();
}

OpFoldResult ModOp::fold(FoldAdaptor adaptor) {
  auto result = divide(adaptor.getLhs(), adaptor.getRhs());
  return result ? IntegerAttr::get(getType(), result->second) : OpFoldResult();
}

OpFoldResult WithinOp::fold(FoldAdaptor) {
  std::optional<int64_t> index = getConstantIntValue(getIndex());
  std::optional<int64_t> low = getConstantIntValue(getLow()), high = getConstantIntValue(getHigh());
  if (index && low && high)
    return BoolAttr::get(getContext(), *low <= *index && *index < *high);
  // A map's index is within its extent.
  auto argument = dyn_cast<BlockArgument>(getIndex());
  auto map = argument ? dyn_cast_or_null<MapOp>(argument.getOwner()->getParentOp()) : MapOp();
  if (map && low == 0 && argument.getArgNumber() < map.getExtents().size() &&
      map.getExtents()[argument.getArgNumber()] == getHigh())
    return BoolAttr::get(getContext(), true);
  return {};
}

OpFoldResult SameOp::fold(FoldAdaptor adaptor) {
  if (getLhs() == getRhs() || (adaptor.getLhs() && adaptor.getLhs() == adaptor.getRhs()))
    return getLhs();
  return {};
}

LogicalResult RequireOp::canonicalize(RequireOp op, PatternRewriter &rewriter) {
  if (!matchPattern(op.getCondition(), m_One()))
    return failure();
  rewriter.eraseOp(op);
  return success();
}

LogicalResult BreakIfOp::canonicalize(BreakIfOp op, PatternRewriter &rewriter) {
  if (!matchPattern(op.getCondition(), m_Zero()))
    return failure();
  rewriter.eraseOp(op);
  return success();
}

} // namespace sdlc::sdl
