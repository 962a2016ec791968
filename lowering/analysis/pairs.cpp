#include "lowering/analysis/pairs.h"

namespace sdlc::lowering {

/// Beyond this many maps that make it, storing an array is the lesser cost.
constexpr size_t kMaxChain = 8;

bool collectChain(Value array, SetVector<Operation *> &chain, size_t depth) {
  auto map = array.getDefiningOp<MapOp>();
  if (!map || map.isSparse() || map.getNumResults() != 1 || rankOf(array) < 2 || !isFresh(map.getInits()[0]) ||
      depth > kMaxChain || !llvm::all_of(array.getUsers(), [&](Operation *user) {
        return isa<LoadOp>(user) &&
               (user->getBlock() == map->getBlock() || user->getParentOp()->getBlock() == map->getBlock());
      }))
    return false;
  if (chain.contains(map))
    return true;
  const IndexSpace space = map.describe();
  const Access &write = space.writes[0];
  // Other products than X X' are as often layers of a network, no larger than their operands.
  if (space.reads.empty() || !covers(space, write, map) || llvm::is_contained(space.roles, Role::Unsplittable) ||
      (matchContraction(map, space) && space.reads[0].array != space.reads[1].array))
    return false;
  for (const Access &read : space.reads)
    if ((read.axes() & write.axes()) == write.axes() && !collectChain(read.array, chain, depth + 1))
      return false;
  return chain.insert(map) && chain.size() <= kMaxChain;
}

bool isOverPairs(Value array) {
  SetVector<Operation *> chain;
  return collectChain(array, chain);
}

} // namespace sdlc::lowering
