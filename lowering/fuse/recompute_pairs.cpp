#include "lowering/analysis/pairs.h"
#include "lowering/fuse/clusters.h"
#include "lowering/passes.h"

namespace sdlc::lowering {
namespace {

/// Beyond this many sweeps that read it, storing an array is the lesser cost.
constexpr size_t kMaxCopies = 3;

/// Gives each later sweep that reads such an array, row by row, its own copy of the maps that make it.
void recomputeIn(const Segment &segment) {
  DenseMap<Operation *, const Cluster *> homes;
  for (const Cluster &cluster : segment.clusters)
    for (const Stage &stage : cluster.stages)
      homes[stage.op] = &cluster;
  for (const Cluster &cluster : llvm::reverse(segment.clusters)) {
    for (const Stage &producer : llvm::reverse(cluster.stages)) {
      SetVector<Operation *> chain;
      Value array = producer.op->getResult(0);
      if (!collectChain(array, chain))
        continue;
      llvm::MapVector<const Cluster *, SmallVector<LoadOp>> later;
      const bool inTiles = llvm::all_of(array.getUsers(), [&](Operation *load) {
        Operation *reader = load->getParentOp();
        const Cluster *home = homes.lookup(reader);
        if (home != nullptr && home != &cluster)
          later[home].push_back(cast<LoadOp>(load));
        // Readers without a home are copies made here, or stand after the segment.
        const std::optional<Lag> lag = isa<MapOp>(reader) ? Stage(reader).lagBehind(producer, 0) : std::nullopt;
        return lag && lag->isZero();
      });
      if (!inTiles || later.size() >= kMaxCopies)
        continue;
      for (auto &[home, loads] : later) {
        OpBuilder builder((*llvm::min_element(loads, [](LoadOp a, LoadOp b) {
                            return a->getParentOp() != b->getParentOp() &&
                                   a->getParentOp()->isBeforeInBlock(b->getParentOp());
                          }))->getParentOp());
        IRMapping copies;
        for (Operation *map : chain)
          builder.clone(*map, copies);
        for (LoadOp load : loads)
          load.getArrayMutable().assign(copies.lookup(array));
      }
    }
  }
}

} // namespace

void recomputePairs(Kernel kernel) {
  SetVector<Block *> blocks;
  kernel.walk([&](MapOp map) {
    if (isOverPairs(map.getResult(0)))
      blocks.insert(map->getBlock());
  });
  for (Block *block : blocks) {
    for (const Segment &segment : clusterBlock(*block))
      recomputeIn(segment);
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*block)))
      if (isa<MapOp>(op) && op.use_empty())
        op.erase();
  }
}

} // namespace sdlc::lowering
