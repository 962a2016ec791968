// Common subexpressions. Upstream's pass hashes no regions, so it would compare each map with all others of its shape.
#include "lowering/simplify/patterns.h"

namespace sdlc::lowering {
namespace {

/// Equal ops have equal hashes: values from inside the op do not count.
size_t hashOf(Operation *root) {
  llvm::hash_code hash(0);
  auto outerValue = [&](Value value) {
    return root->isAncestor(value.getParentBlock()->getParentOp()) ? llvm::hash_code(0) : hash_value(value);
  };
  root->walk([&](Operation *op) {
    hash = llvm::hash_combine(hash,
                              OperationEquivalence::computeHash(op, outerValue, OperationEquivalence::ignoreHashValue,
                                                                OperationEquivalence::IgnoreLocations));
  });
  return static_cast<size_t>(hash) >> 1;
}

class Repeats {
public:
  bool merge(Block &block) {
    bool changed = false;
    SmallVector<size_t> added;
    for (Operation &op : llvm::make_early_inc_range(block)) {
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          changed |= merge(inner);
      // A check that has passed would pass again.
      if (!isa<RequireOp>(op) && (op.getNumResults() == 0 || isa<LoopOp, scf::IfOp>(op) || !isMemoryEffectFree(&op)))
        continue;
      const size_t hash = hashOf(&op);
      SmallVector<Operation *, 1> &candidates = dominating[hash];
      auto *first = llvm::find_if(candidates, [&](Operation *earlier) {
        return OperationEquivalence::isEquivalentTo(earlier, &op, OperationEquivalence::IgnoreLocations);
      });
      if (first == candidates.end()) {
        candidates.push_back(&op);
        added.push_back(hash);
      } else {
        op.replaceAllUsesWith(*first);
        op.erase();
        changed = true;
      }
    }
    for (size_t hash : added)
      dominating[hash].pop_back();
    return changed;
  }

private:
  DenseMap<size_t, SmallVector<Operation *, 1>> dominating;
};

} // namespace

bool mergeRepeats(Block &block) { return Repeats().merge(block); }

} // namespace sdlc::lowering
