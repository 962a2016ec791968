#include "lowering/partition/terms.h"

#include <llvm/Support/FormatVariadic.h>

namespace sdlc::lowering {
namespace {

/// For a number of which nothing is known, and for the entries in a row of a computed matrix.
constexpr int64_t kSomeFew = 8;

} // namespace

Terms::Terms(Kernel kernel) : inputs(inputsOf(kernel)) {}

int Terms::add(std::initializer_list<llvm::json::Value> parts) {
  llvm::json::Value value(parts);
  auto [entry, added] = positions.try_emplace(llvm::formatv("{0}", value).str(), static_cast<int>(all.size()));
  if (added)
    all.push_back(std::move(value));
  return entry->second;
}

int Terms::of(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  const int term = derive(value);
  return known[value] = term;
}

int Terms::extentOf(Value array, int axis) {
  for (auto [number, input] : llvm::enumerate(inputs)) {
    const auto position = static_cast<int64_t>(number);
    if (!llvm::is_contained(input.values, array))
      continue;
    if (axis >= input.splittableAxes())
      return constant(2);
    return !input.isSparse()                           ? add({"extent", position, axis})
           : array == input.values[Parameter::Offsets] ? add({"extent", position, 0})
                                                       : add({"entries", position});
  }
  if (auto branch = array.getDefiningOp<scf::IfOp>())
    return extentOf(branch.thenYield().getOperand(cast<OpResult>(array).getResultNumber()), axis);
  Value extent = knownExtent(array, axis, array.getParentBlock()->getTerminator());
  return extent && !(extent.getDefiningOp<DimOp>() && extent.getDefiningOp<DimOp>().getArray() == array)
             ? of(extent)
             : constant(kSomeFew);
}

int Terms::extentOf(Value split) {
  return TypeSwitch<Operation *, int>(split.getDefiningOp())
      .Case<DivideOp, PreimageOp>([&](auto op) { return of(op.getExtent()); })
      .Case([&](ScaleOp op) { return apply("mul", extentOf(op.getSplit()), of(op.getFactor())); })
      .Case([&](EntriesOp op) {
        for (OpOperand &use : split.getUses())
          if (auto move = dyn_cast<Move>(use.getOwner()); move && move.getTo().front() == split &&
                                                          move.getFrom().front() != split &&
                                                          !move.getFrom().front().getDefiningOp<EntriesOp>())
            return extentOf(move.getFrom().front());
        return apply("mul", extentOf(op.getRows()), constant(kSomeFew));
      })
      .Default([&](Operation *op) { return extentOf(op->getOperand(0)); });
}

int Terms::derive(Value value) {
  if (const std::optional<int64_t> literal = getConstantIntValue(value))
    return constant(*literal);
  const bool isReal = isa<FloatType>(value.getType());
  if (FloatAttr literal; matchPattern(value, m_Constant(&literal)) && literal.getValue().isFinite())
    return add({"constant", literal.getValueAsDouble()});
  // A real number of which nothing is known is most often a fraction of some size.
  if (isReal && (isa<BlockArgument>(value) || !isPure(value.getDefiningOp())))
    return constant(1);
  for (auto [number, input] : llvm::enumerate(inputs))
    if (const auto *found = llvm::find(input.values, value); found != input.values.end())
      return input.isSparse()
                 ? add({"extent", static_cast<int64_t>(number), static_cast<int64_t>(found - input.values.begin())})
                 : add({"value", static_cast<int64_t>(number)});
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    auto loop = cast<LoopOp>(argument.getOwner()->getParentOp());
    return argument.getArgNumber() == 0 ? apply("div", of(loop.getCount()), constant(2))
                                        : of(loop.getInits()[argument.getArgNumber() - 1]);
  }
  Operation *op = value.getDefiningOp();
  auto binary = [&](StringRef name) {
    const int left = of(op->getOperand(0));
    return apply(name, left, of(op->getOperand(1)));
  };
  return TypeSwitch<Operation *, int>(op)
      .Case<arith::AddIOp, arith::AddFOp>([&](Operation *) { return binary("add"); })
      .Case<arith::SubIOp, arith::SubFOp>([&](Operation *) { return binary("sub"); })
      .Case<arith::MulIOp, arith::MulFOp>([&](Operation *) { return binary("mul"); })
      .Case([&](FloorDivOp) { return binary("div"); })
      .Case([&](arith::DivFOp) { return binary("ratio"); })
      .Case([&](math::SqrtOp root) { return add({"sqrt", of(root.getOperand())}); })
      .Case<arith::MinSIOp, arith::MinimumFOp, ModOp>([&](Operation *) { return binary("min"); })
      .Case<arith::MaxSIOp, arith::MaximumFOp>([&](Operation *) { return binary("max"); })
      .Case([&](arith::SelectOp select) { return of(select.getFalseValue()); })
      .Case<arith::ExtSIOp, arith::TruncIOp, arith::SIToFPOp, arith::ExtFOp, arith::TruncFOp, ToIntOp, math::FloorOp,
            math::CeilOp, math::RoundEvenOp, math::TruncOp>([&](Operation *) { return of(op->getOperand(0)); })
      .Case([&](DimOp dim) { return extentOf(dim.getArray(), static_cast<int>(dim.getAxis())); })
      .Case([&](PartOp part) { return extentOf(part.getSplit()); })
      .Default([&](Operation *) { return isReal ? constant(1) : guess(cast<OpResult>(value)); });
}

int Terms::guess(OpResult result) {
  const unsigned number = result.getResultNumber();
  return TypeSwitch<Operation *, int>(result.getOwner())
      .Case([&](AllreduceOp sum) { return of(sum.getValues()[number]); })
      .Case([&](LoopOp loop) { return apply("max", of(loop.getInits()[number]), constant(kSomeFew)); })
      .Case([&](scf::IfOp branch) { return of(branch.thenYield().getOperand(number)); })
      .Case([&](RouteOp route) { return extentOf(route.getIndices(), 0); })
      // The last of some running sums, as a rule.
      .Case([&](LoadOp load) { return apply("mul", extentOf(load.getArray(), 0), constant(kSomeFew)); })
      // A count of the points, or a position among them.
      .Case([&](MapOp map) {
        int points = constant(1);
        for (Value extent : map.getExtents())
          points = apply("mul", points, of(extent));
        return points;
      })
      .Default([&](Operation *) { return constant(kSomeFew); });
}

} // namespace sdlc::lowering
