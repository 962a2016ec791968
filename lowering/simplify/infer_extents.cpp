// Proves by induction that a loop keeps an extent: assume that all do, and give up those that an exit or the yield
// contradicts, until none does.
#include "lowering/analysis/flow.h"
#include "lowering/analysis/maps.h"
#include "lowering/passes.h"

#include <llvm/ADT/EquivalenceClasses.h>

namespace sdlc::lowering {
namespace {

class Equalities {
public:
  void join(Value a, Value b) { classes.unionSets(a, b); }

  /// Takes in the checks of a block that come before `end`.
  void learn(Operation *end) {
    for (SameOp same : end->getBlock()->getOps<SameOp>())
      if (same->isBeforeInBlock(end))
        join(same.getLhs(), same.getRhs());
  }

  bool equal(Value a, Value b, int depth = 6) const {
    if (!a || !b)
      return false;
    if (a == b || classes.isEquivalent(a, b))
      return true;
    Operation *x = a.getDefiningOp(), *y = b.getDefiningOp();
    if (x == nullptr || y == nullptr || depth == 0 || x->getName() != y->getName() ||
        !isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::MaxSIOp, arith::MinSIOp, FloorDivOp>(x))
      return false;
    return equal(x->getOperand(0), y->getOperand(0), depth - 1) && equal(x->getOperand(1), y->getOperand(1), depth - 1);
  }

private:
  llvm::EquivalenceClasses<Value> classes;
};

SmallVector<Value> extentsBefore(Operation *op, Value array) {
  OpBuilder builder(op);
  return extentsOf(builder, array);
}

/// Whether an extent is `expected`, on every way through the branches and loops within `loop`. One that is met again
/// is `assumed` to be, which the induction allows.
bool isAlways(Value extent, Value expected, const Equalities &equalities, LoopOp loop,
              DenseSet<std::pair<Value, uint64_t>> &assumed) {
  if (equalities.equal(extent, expected))
    return true;
  auto dim = extent.getDefiningOp<DimOp>();
  if (!dim)
    return false;
  SmallVector<OpFoldResult> unused;
  (void)dim->fold(unused); // Its operand is now the array that first had this extent.
  Value array = dim.getArray();
  if (!isDefinedIn(loop, array) || llvm::is_contained(loop.getCarried(), array))
    return false;
  const SmallVector<OpOperand *> sources = sourcesOf(array);
  return !sources.empty() &&
         (!assumed.insert({array, dim.getAxis()}).second || llvm::all_of(sources, [&](OpOperand *source) {
           // A check on one way says nothing of the others, so it takes no part in the induction.
           Equalities there = equalities;
           there.learn(source->getOwner());
           Value passed = extentsBefore(source->getOwner(), source->get())[dim.getAxis()];
           return there.equal(passed, expected) || isAlways(passed, expected, equalities, loop, assumed);
         }));
}

bool inferLoop(LoopOp loop) {
  const unsigned count = loop.getNumResults();
  SmallVector<SmallVector<Value>> initial, carried;
  SmallVector<int64_t> fixed;
  for (unsigned number = 0; number < count; ++number) {
    Value value = loop.getCarried()[number];
    initial.push_back(extentsBefore(loop, loop.getInits()[number]));
    carried.push_back(extentsBefore(&loop.getBody()->front(), value));
    fixed.push_back(static_cast<int64_t>(axisBit(rankOf(value)) - 1));
  }
  for (bool contradicted = true; contradicted;) {
    contradicted = false;
    Equalities equalities;
    for (unsigned number = 0; number < count; ++number)
      for (int axis = 0; axis < static_cast<int>(initial[number].size()); ++axis)
        if ((fixed[number] >> axis & 1) != 0) {
          equalities.join(initial[number][axis], carried[number][axis]);
          for (Operation *user : loop.getCarried()[number].getUsers())
            if (auto dim = dyn_cast<DimOp>(user); dim && static_cast<int>(dim.getAxis()) == axis)
              equalities.join(initial[number][axis], dim);
        }
    for (const MutableOperandRange &passed : loop.getPassedValues()) {
      equalities.learn(passed.getOwner());
      for (unsigned number = 0; number < count; ++number)
        for (auto [axis, extent] : llvm::enumerate(extentsBefore(passed.getOwner(), passed[number].get())))
          if (DenseSet<std::pair<Value, uint64_t>> assumed;
              (fixed[number] >> axis & 1) != 0 && !isAlways(extent, initial[number][axis], equalities, loop, assumed)) {
            fixed[number] &= ~(int64_t{1} << axis);
            contradicted = true;
          }
    }
  }
  bool changed = false;
  for (unsigned number = 0; number < count; ++number) {
    const auto known = static_cast<int64_t>(loop.getFixedAxes(number));
    changed |= (fixed[number] & ~known) != 0;
    fixed[number] |= known;
  }
  loop.setFixed(fixed);
  return changed;
}

/// Where both branches give an array extents that were known before them, a reshape to those records it.
bool inferBranch(scf::IfOp branch) {
  bool changed = false;
  for (OpResult result : branch.getResults()) {
    if (!isArray(result) || llvm::all_of(result.getUsers(), llvm::IsaPred<ReshapeOp>))
      continue;
    std::array<Equalities, 2> equalities;
    std::array<SmallVector<Value>, 2> extents;
    for (int side = 0; side < 2; ++side) {
      Operation *yield = branch->getRegion(side).front().getTerminator();
      equalities[side].learn(yield);
      extents[side] = extentsBefore(yield, yield->getOperand(result.getResultNumber()));
    }
    SmallVector<Value> common;
    for (auto [first, second] : llvm::zip(extents[0], extents[1])) {
      if (!isDefinedIn(branch, first) && equalities[1].equal(first, second))
        common.push_back(first);
      else if (!isDefinedIn(branch, second) && equalities[0].equal(first, second))
        common.push_back(second);
    }
    if (common.size() != extents[0].size())
      continue;
    OpBuilder builder(branch->getNextNode());
    auto shaped = ReshapeOp::create(builder, branch.getLoc(), result.getType(), result, common);
    result.replaceAllUsesExcept(shaped, shaped);
    changed = true;
  }
  return changed;
}

} // namespace

void inferExtents(Kernel kernel) {
  for (bool changed = true; changed;) {
    changed = false;
    kernel.walk([&](Operation *op) {
      if (auto loop = dyn_cast<LoopOp>(op))
        changed |= inferLoop(loop);
      else if (auto branch = dyn_cast<scf::IfOp>(op))
        changed |= inferBranch(branch);
    });
    tidy(kernel);
  }
}

} // namespace sdlc::lowering
