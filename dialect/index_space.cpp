// Derives each op's IndexSpaceInterface.
#include "dialect/ops.h"

#include <mlir/Dialect/Utils/StaticValueUtils.h>

using namespace mlir;

namespace sdlc::sdl {
namespace {

using Kind = Subscript::Kind;

Subscript irregular(AxisSet axes) { return {axes != 0 ? Kind::Irregular : Kind::Uniform, -1, 0, std::nullopt, axes}; }

/// a + factor * b, where at most one of them depends on an index. Constants so large that this overflows are unknown.
Subscript addScaled(const Subscript &a, const Subscript &b, int64_t factor) {
  const bool affine = (a.kind == Kind::Uniform && (b.kind == Kind::Uniform || b.kind == Kind::Affine)) ||
                      (a.kind == Kind::Affine && b.kind == Kind::Uniform);
  Subscript sum = a.kind == Kind::Affine ? a : b;
  if (!affine || factor == 0 || (b.kind == Kind::Affine && llvm::MulOverflow(b.stride, factor, sum.stride) != 0))
    return irregular(a.axes | b.axes);
  int64_t offset = 0;
  const bool known = a.offset && b.offset && llvm::MulOverflow(*b.offset, factor, offset) == 0 &&
                     llvm::AddOverflow(*a.offset, offset, offset) == 0;
  sum.offset = known ? std::optional(offset) : std::nullopt;
  return sum;
}

class SubscriptAnalysis {
public:
  explicit SubscriptAnalysis(MapOp map) {
    for (BlockArgument index : map.getBody()->getArguments())
      forms[index] = index.getArgNumber() < map.getExtents().size()
                         ? Subscript::index(static_cast<int>(index.getArgNumber()))
                         : Subscript{Kind::Entry, -1, 0, std::nullopt, axisBit(0) | axisBit(1)};
    for (Operation &op : *map.getBody())
      if (op.getNumResults() == 1)
        forms[op.getResult(0)] = derive(&op);
  }

  Access access(Value array, ValueRange indices, bool inBounds, Operation *op) const {
    return {array, llvm::map_to_vector<4>(indices, [&](Value index) { return of(index); }), inBounds, op};
  }

private:
  Subscript of(Value value) const {
    if (std::optional<int64_t> constant = getConstantIntValue(value))
      return {Kind::Uniform, -1, 0, constant, 0};
    auto known = forms.find(value);
    return known != forms.end() ? known->second : irregular(0);
  }

  Subscript derive(Operation *op) const {
    if (isa<arith::AddIOp, arith::SubIOp>(op))
      return addScaled(of(op->getOperand(0)), of(op->getOperand(1)), isa<arith::AddIOp>(op) ? 1 : -1);
    if (isa<arith::MulIOp>(op))
      for (int side = 0; side < 2; ++side)
        if (std::optional<int64_t> factor = getConstantIntValue(op->getOperand(side)))
          return addScaled({Kind::Uniform, -1, 0, 0, 0}, of(op->getOperand(1 - side)), *factor);
    AxisSet axes = 0;
    for (Value operand : op->getOperands())
      axes |= of(operand).axes;
    return irregular(axes);
  }

  DenseMap<Value, Subscript> forms;
};

Role roleOf(const IndexSpace &space, int axis) {
  Role role = Role::Independent;
  for (const Access &read : space.reads)
    for (const Subscript &subscript : read.subscripts)
      if (subscript.follows(axis) && !subscript.is(axis))
        role = Role::NeighbourReading;
  for (const Access &write : space.writes) {
    if (write.separates(axis))
      continue;
    if (cast<StoreOp>(write.op).getCombiner() == Combiner::Assign)
      return Role::Unsplittable;
    role = Role::Reduced;
  }
  return role;
}

/// How a scalar depends on the values in question.
enum class Degree : uint8_t { Zero, Constant, Linear, Other };

Degree sumOf(Degree a, Degree b) { return a == Degree::Zero ? b : b == Degree::Zero || a == b ? a : Degree::Other; }

Degree degreeOf(Operation *op, ArrayRef<Degree> operands) {
  auto fixed = [](Degree degree) { return degree <= Degree::Constant; };
  if (llvm::all_of(operands, fixed))
    return Degree::Constant;
  if (isa<arith::AddFOp, arith::SubFOp>(op))
    return sumOf(operands[0], operands[1]);
  if (isa<arith::SelectOp>(op) && fixed(operands[0]))
    return sumOf(operands[1], operands[2]);
  if (isa<arith::MulFOp>(op) && fixed(operands[0]))
    return operands[1];
  if (isa<LoadOp, arith::NegFOp, arith::ExtFOp, arith::TruncFOp, arith::MulFOp, arith::DivFOp>(op) &&
      llvm::all_of(operands.drop_front(), fixed))
    return operands[0];
  return Degree::Other;
}

Access wholeRows(Value array, bool rowwise) {
  Access access{array, SmallVector<Subscript, 4>(rankOf(array))};
  if (rowwise)
    access.subscripts[0] = Subscript::index(0);
  return access;
}

} // namespace

AxisSet Access::axes() const {
  AxisSet axes = 0;
  for (const Subscript &subscript : subscripts)
    axes |= subscript.axes;
  return axes;
}

bool Access::isIdentity(size_t rank) const {
  return subscripts.size() == rank &&
         llvm::all_of(llvm::enumerate(subscripts), [](auto each) { return each.value().is(each.index()); });
}

bool Access::separates(int axis) const {
  return llvm::any_of(subscripts, [&](const Subscript &subscript) {
    return subscript.follows(axis) || (subscript.kind == Kind::Entry && axis < 2);
  });
}

IndexSpace MapOp::describe() {
  const SubscriptAnalysis analysis(*this);
  IndexSpace space;
  space.extents = getExtents();
  for (Operation &op : *getBody()) {
    if (auto load = dyn_cast<LoadOp>(op))
      space.reads.push_back(analysis.access(load.getArray(), load.getIndices(), load.getInbounds(), load));
    else if (auto store = dyn_cast<StoreOp>(op))
      space.writes.push_back(
          analysis.access(getResult(space.writes.size()), store.getIndices(), store.getInbounds(), store));
  }
  for (Value array : getPattern())
    space.reads.push_back(wholeRows(array, false));
  for (size_t axis = 0; axis < space.rank(); ++axis)
    space.roles.push_back(isSparse() && axis == 1 ? Role::Unsplittable : roleOf(space, static_cast<int>(axis)));
  return space;
}

bool MapOp::isLinearIn(ValueRange values) {
  DenseMap<Value, Degree> degrees;
  for (Value value : values)
    degrees[value] = Degree::Linear;
  auto degree = [&](Value value) {
    if (auto known = degrees.find(value); known != degrees.end())
      return known->second;
    auto full = value.getDefiningOp<FullOp>();
    if (full && degrees.contains(full.getValue()))
      return Degree::Linear;
    const bool zero = value.getDefiningOp<EmptyOp>() || matchPattern(full ? full.getValue() : value, m_AnyZeroFloat());
    return zero ? Degree::Zero : Degree::Constant;
  };
  for (Operation &op : *getBody())
    if (op.getNumResults() == 1 && !isa<arith::ConstantOp>(op))
      degrees[op.getResult(0)] = degreeOf(&op, llvm::map_to_vector(op.getOperands(), degree));
  for (auto [store, init] : llvm::zip(getStores(), getInits()))
    if (store.getCombiner() > Combiner::Add || sumOf(degree(store.getValue()), degree(init)) != Degree::Linear ||
        llvm::any_of(store.getIndices(), [&](Value index) { return degree(index) > Degree::Constant; }))
      return false;
  return true;
}

IndexSpace CallOp::describe() {
  IndexSpace space;
  if (getRowwise()) {
    space.extents = {knownExtent(getResult(0), 0, *this)};
    space.roles = {Role::Independent};
  }
  for (Value input : getInputs())
    if (isArray(input))
      space.reads.push_back(wholeRows(input, getRowwise()));
  for (Value result : getResults())
    space.writes.push_back(wholeRows(result, getRowwise()));
  return space;
}

bool CallOp::isLinearIn(ValueRange) { return false; }

IndexSpace ProductOp::describe() {
  const Subscript band{Kind::Banded, 0, 1, std::nullopt, axisBit(0)};
  return {{knownExtent(getResult(), 0, *this)},
          {Access{getVector(), {band}}},
          {wholeRows(getResult(), true)},
          {Role::NeighbourReading}};
}

bool ProductOp::isLinearIn(ValueRange values) { return llvm::is_contained(values, getVector()); }

} // namespace sdlc::sdl
