// A halo changes no element that its array owns, so it need not stand between the array's producer and its readers. As
// a mark in each reader, it is a read with a lag like any other, and the three can share a sweep.
#include "lowering/analysis/stages.h"
#include "lowering/passes.h"

namespace sdlc::lowering {
namespace {

void overlap(HaloOp halo) {
  SetVector<Operation *> readers;
  for (Operation *user : halo->getUsers()) {
    auto map = dyn_cast<MapOp>(user->getParentOp());
    if (isa<LoadOp>(user) && map && map->getBlock() == halo->getBlock())
      readers.insert(map);
    else if (!isa<DimOp>(user))
      return;
  }
  for (Operation *map : readers) {
    auto builder = OpBuilder::atBlockBegin(cast<MapOp>(map).getBody());
    AwaitOp::create(builder, halo.getLoc(), halo.getArray(), halo.getExchange());
  }
  halo.replaceAllUsesWith(halo.getArray());
  halo.erase();
}

/// Whether some sweep that has ended when `at` is reached has run this exchange on this array.
bool isFetched(Value array, Value exchange, Operation *at) {
  auto isAwaited = [&](Value value) {
    return llvm::any_of(value.getUsers(), [&](Operation *user) {
      auto await = dyn_cast<AwaitOp>(user);
      Operation *sweep = user->getParentOfType<SweepOp>();
      return await && await.getExchange() == exchange && sweep != at && precedes(sweep, at);
    });
  };
  if (isAwaited(array))
    return true;
  if (auto sweep = array.getDefiningOp<SweepOp>())
    return isAwaited(sweep.getBody()->getTerminator()->getOperand(cast<OpResult>(array).getResultNumber()));
  auto carried = dyn_cast<BlockArgument>(array);
  auto loop = carried ? dyn_cast<LoopOp>(carried.getOwner()->getParentOp()) : nullptr;
  if (!loop || loop->isAncestor(exchange.getDefiningOp()))
    return false;
  const unsigned number = carried.getArgNumber() - 1;
  Operation *yield = loop.getBody()->getTerminator();
  return yield->getOperand(number).getDefiningOp() != nullptr && isFetched(loop.getInits()[number], exchange, loop) &&
         isFetched(yield->getOperand(number), exchange, yield);
}

} // namespace

void overlapHalos(Kernel kernel) { kernel.walk(overlap); }

void dropRepeatedAwaits(Kernel kernel) {
  SmallVector<AwaitOp> repeated;
  kernel.walk([&](AwaitOp await) {
    if (isFetched(await.getArray(), await.getExchange(), await->getParentOfType<SweepOp>()))
      repeated.push_back(await);
  });
  for (AwaitOp await : repeated)
    await.erase();
}

} // namespace sdlc::lowering
