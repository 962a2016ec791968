// Software pipelining. Where a loop's first sweep reads what its last wrote, row by row or within a reach, the first
// moves to the end of the iteration before and its results become carried values. It then also runs once before the
// loop and once in vain, which is safe because stages cannot fail.
#include "lowering/fuse/clusters.h"
#include "lowering/neighbours/rings.h"
#include "lowering/passes.h"
#include "lowering/simplify/patterns.h"

namespace sdlc::lowering {
namespace {

class Rotation {
public:
  Rotation(LoopOp loop, ArrayRef<Stage> last) : loop(loop), last(last) {}

  /// Takes a stage into the head if it could join the last sweep.
  void consider(const Stage &stage) {
    const size_t before = head.size();
    const bool sharedBefore = shares;
    const bool fresh = llvm::all_of(stage.inits(), [](Value init) { return !isArray(init) || isFresh(init); });
    if (fresh && stage.sharesRows(last.front()) &&
        llvm::all_of(usedValues(stage.op), [&](Value value) { return isAvailable(value, &stage); })) {
      head.insert(stage.op);
      return;
    }
    shares = sharedBefore;
    while (head.size() > before)
      head.pop_back();
  }

  void apply();

private:
  /// Whether next iteration's `value` is known during the last sweep; `reader` is null for a use outside a stage.
  bool isAvailable(Value value, const Stage *reader) {
    Operation *op = value.getDefiningOp();
    if (value.getParentBlock() != loop.getBody() || head.contains(op))
      return true;
    if (op == nullptr)
      return isCarriedInTime(cast<BlockArgument>(value), reader);
    if (!isPure(op) || op->getNumRegions() > 0 ||
        !llvm::all_of(op->getOperands(), [&](Value operand) { return isAvailable(operand, nullptr); }))
      return false;
    head.insert(op);
    return true;
  }

  bool isCarriedInTime(BlockArgument carried, const Stage *reader) {
    if (carried.getArgNumber() == 0)
      return false;
    Value next = loop.getBody()->getTerminator()->getOperand(carried.getArgNumber() - 1);
    for (const Stage &producer : last) {
      if (next.getDefiningOp() != producer.op)
        continue;
      shares = true;
      return reader != nullptr && producer.writesRows(cast<OpResult>(next).getResultNumber()) && reader->lagOn(carried);
    }
    return !dependsOnLast(next);
  }

  /// Whether a value is computed, after the last sweep, from its results.
  bool dependsOnLast(Value value) {
    Operation *op = value.getDefiningOp();
    if (op == nullptr || op->getBlock() != loop.getBody())
      return false;
    if (isStage(op))
      return llvm::any_of(last, [&](const Stage &stage) { return stage.op == op; });
    if (auto known = dependent.find(op); known != dependent.end())
      return known->second;
    const bool depends = llvm::any_of(usedValues(op), [&](Value operand) { return dependsOnLast(operand); });
    return dependent[op] = depends;
  }

  /// Copies the head, reading `carried` for the loop's carried values, and returns the copies of `results`.
  SmallVector<Value> copyHead(Operation *before, ValueRange carried, ArrayRef<Value> results) {
    OpBuilder builder(before);
    IRMapping mapping;
    mapping.map(loop.getCarried(), carried);
    for (Operation *op : head)
      builder.clone(*op, mapping);
    return llvm::map_to_vector(results, [&](Value result) { return mapping.lookup(result); });
  }

  LoopOp loop;
  ArrayRef<Stage> last;
  SetVector<Operation *> head;
  DenseMap<Operation *, bool> dependent;
  bool shares = false;
};

void Rotation::apply() {
  if (!shares)
    return;
  SmallVector<Value> results;
  for (Operation *op : head)
    if (isStage(op))
      llvm::append_range(results, op->getResults());
  Operation *yield = loop.getBody()->getTerminator();
  const SmallVector<Value> first = copyHead(loop, loop.getInits(), results);
  const SmallVector<Value> next = copyHead(yield, yield->getOperands(), results);
  IRRewriter rewriter(loop);
  loop = recarry(rewriter, loop, BitVector(loop.getNumResults(), true), first);
  const ValueRange carried = loop.getCarried().take_back(results.size());
  for (MutableOperandRange &passed : loop.getPassedValues())
    passed.append(passed.getOwner() == yield ? ValueRange(next) : carried);
  rewriter.replaceAllUsesWith(results, carried);
}

void rotate(LoopOp loop) {
  // Rings are filled only inside their loop.
  if (ringsOf(loop))
    return;
  const SmallVector<Segment, 0> segments = clusterBlock(*loop.getBody());
  SmallVector<const Cluster *> sweeps;
  for (const Segment &segment : segments)
    for (const Cluster &cluster : segment.clusters)
      if (!cluster.stages.empty())
        sweeps.push_back(&cluster);
  if (sweeps.size() < 2 || !sweeps.back()->stages.front().rows() ||
      llvm::none_of(segments.back().clusters, [&](const Cluster &cluster) { return &cluster == sweeps.back(); }))
    return;
  // The head would leave the protection of a check before it.
  auto isProtected = [&](const Stage &stage) {
    auto map = dyn_cast<MapOp>(stage.op);
    const bool safe = map ? needsNoCheck(map, stage.space) : isa<ProductOp>(stage.op);
    return llvm::any_of(llvm::make_range(loop.getBody()->begin(), stage.op->getIterator()),
                        [&](Operation &op) { return isa<SameOp>(op) || (isa<RequireOp>(op) && !safe); });
  };
  Rotation rotation(loop, sweeps.back()->stages);
  for (const Stage &stage : sweeps.front()->stages)
    if (!isProtected(stage))
      rotation.consider(stage);
  rotation.apply();
}

} // namespace

void rotateLoops(Kernel kernel) {
  kernel.walk(rotate);
  tidy(kernel);
  inferExtents(kernel);
}

} // namespace sdlc::lowering
