// If a loop treats all positions of its vectors alike, apart from products with one square matrix A, then it computes
// P x from P b and P A P' for any permutation P. The layout chooses P at run time.
#include "lowering/analysis/maps.h"
#include "lowering/passes.h"

namespace sdlc::lowering {
namespace {

/// The vectors that must be numbered as the matrix is.
class AxisClass {
public:
  AxisClass(LoopOp loop, InspectOp inspect) : loop(loop), inspect(inspect) {}

  /// False if some use depends on the numbering.
  bool collect() {
    for (Operation *user : inspect->getUsers())
      if (loop->isAncestor(user) && !visit(user, {}))
        return false;
    for (size_t next = 0; next < vectors.size(); ++next) {
      Value vector = vectors[next];
      if (rankOf(vector) != 1 || !visitDefinition(vector))
        return false;
      for (OpOperand &use : vector.getUses())
        if (loop->isAncestor(use.getOwner()) && !visitUse(use))
          return false;
    }
    return !vectors.empty();
  }

  SetVector<Value> vectors;

private:
  bool hasRows(Value vector, Operation *at) { return knownExtent(vector, 0, at) == inspect.getRows(); }

  /// Joins everything that flows through position `number` of a loop or a branch.
  bool joinFlow(Operation *op, unsigned number) {
    vectors.insert(op->getResult(number));
    auto inner = dyn_cast<LoopOp>(op);
    if (!inner) {
      for (Region &region : op->getRegions())
        vectors.insert(region.front().getTerminator()->getOperand(number));
      return true;
    }
    vectors.insert(inner.getCarried()[number]);
    if (inner != loop)
      vectors.insert(inner.getInits()[number]);
    for (const MutableOperandRange &passed : inner.getPassedValues())
      vectors.insert(passed[number].get());
    return hasRows(inner.getCarried()[number], inner.getBody()->getTerminator());
  }

  /// `indices` are those of the access through which a map was reached.
  bool visit(Operation *op, ValueRange indices) {
    if (auto product = dyn_cast<ProductOp>(op)) {
      vectors.insert(product.getVector());
      vectors.insert(product.getResult());
      return product.getLayout() == inspect && hasRows(product.getVector(), op);
    }
    if (auto reshape = dyn_cast<ReshapeOp>(op)) {
      vectors.insert(reshape.getArray());
      vectors.insert(reshape.getResult());
      return true;
    }
    auto map = dyn_cast<MapOp>(op);
    auto index = indices.size() == 1 ? dyn_cast<BlockArgument>(indices[0]) : nullptr;
    if (!map || map.isSparse() || !index || index.getOwner() != map.getBody() ||
        map.getExtents()[index.getArgNumber()] != inspect.getRows() ||
        !llvm::all_of(index.getUses(), [](OpOperand &use) {
          return isa<LoadOp, StoreOp>(use.getOwner()) && use.getOperandNumber() > 0;
        }))
      return false;
    const IndexSpace space = map.describe();
    for (const Access &access : llvm::concat<const Access>(space.reads, space.writes)) {
      if (!llvm::is_contained(indicesOf(access), index))
        continue;
      vectors.insert(access.array);
      if (!hasRows(access.array, map))
        return false;
    }
    return space.roles[index.getArgNumber()] != Role::Unsplittable;
  }

  bool visitResult(MapOp map, unsigned number) {
    if (!isFresh(map.getInits()[number]))
      vectors.insert(map.getInits()[number]);
    return visit(map, map.getStores()[number].getIndices());
  }

  bool visitDefinition(Value vector) {
    auto result = dyn_cast<OpResult>(vector);
    Operation *op = result ? result.getOwner() : vector.getParentBlock()->getParentOp();
    if (!loop->isAncestor(op))
      return hasRows(vector, loop);
    if (isa<LoopOp, scf::IfOp>(op))
      return joinFlow(op, result ? result.getResultNumber() : cast<BlockArgument>(vector).getArgNumber() - 1);
    if (auto map = dyn_cast<MapOp>(op))
      return visitResult(map, result.getResultNumber());
    return isFresh(vector) || visit(op, {});
  }

  bool visitUse(OpOperand &use) {
    Operation *op = use.getOwner();
    const unsigned number = use.getOperandNumber();
    if (op == loop || isa<DimOp>(op))
      return true;
    if (auto load = dyn_cast<LoadOp>(op))
      return visit(op->getParentOp(), load.getIndices());
    if (auto map = dyn_cast<MapOp>(op))
      return !map.isSparse() && visitResult(map, number - map.getInits().getBeginOperandIndex());
    if (isa<LoopOp>(op))
      return joinFlow(op, number - 1);
    if (isa<YieldOp, scf::YieldOp, BreakIfOp>(op))
      return joinFlow(op->getParentOp(), isa<BreakIfOp>(op) ? number - 1 : number);
    return visit(op, {});
  }

  LoopOp loop;
  InspectOp inspect;
};

void reorder(LoopOp loop, InspectOp inspect) {
  AxisClass axisClass(loop, inspect);
  if (inspect.getRows() != inspect.getColumns() || inspect.getReorder() || !axisClass.collect())
    return;
  ImplicitLocOpBuilder b(inspect.getLoc(), loop);
  auto layout = cast<InspectOp>(b.clone(*inspect));
  layout.setReorder(true);
  auto isInside = [&](OpOperand &use) { return loop->isProperAncestor(use.getOwner()); };
  auto permuted = [&](Value vector) { return isFresh(vector) ? vector : PermuteOp::create(b, layout, vector, false); };
  inspect.getResult().replaceUsesWithIf(layout, isInside);
  for (Value vector : axisClass.vectors)
    if (vector.getDefiningOp() != loop && !loop.getRegion().isAncestor(vector.getParentRegion()))
      vector.replaceUsesWithIf(permuted(vector), isInside);
  for (auto [init, result] : llvm::zip(loop.getInitsMutable(), loop.getResults())) {
    if (!axisClass.vectors.contains(result))
      continue;
    b.setInsertionPoint(loop);
    init.set(permuted(init.get()));
    b.setInsertionPointAfter(loop);
    auto restored = PermuteOp::create(b, layout, result, true);
    result.replaceAllUsesExcept(restored, restored);
  }
}

} // namespace

void reorderLoops(Kernel kernel) {
  kernel.walk<WalkOrder::PreOrder>([](LoopOp loop) {
    for (Value value : usedValues(loop))
      if (auto inspect = value.getDefiningOp<InspectOp>())
        reorder(loop, inspect);
  });
  tidy(kernel);
}

} // namespace sdlc::lowering
