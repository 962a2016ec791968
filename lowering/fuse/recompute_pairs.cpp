// An array over all pairs of points is far larger than what it is made from, so it is computed again rather than
// stored.
#include "lowering/fuse/clusters.h"
#include "lowering/passes.h"

#include <mlir/IR/Iterators.h>

namespace sdlc::lowering {
namespace {

/// Beyond this many sweeps that read it, or maps that make it, storing an array is the lesser cost.
constexpr size_t kMaxCopies = 3, kMaxChain = 8;

/// Adds the maps that compute `array` from arrays that each lack one of its axes, producers first. False if it is not
/// such an array, or if something needs it whole.
bool collectChain(Value array, SetVector<Operation *> &chain, size_t depth = 0) {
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

/// Computes just the elements that `load` reads, into an array over the reader's indices `axes`, and reads that.
void computeAsRead(MapOp producer, LoadOp load, ArrayRef<int> axes, bool inBounds) {
  auto reader = dyn_cast<MapOp>(load->getParentOp());
  const IndexSpace space = producer.describe();
  const Access &write = space.writes[0];
  SmallVector<Value> extents, indices;
  for (int axis : axes) {
    extents.push_back(reader.getExtents()[axis]);
    indices.push_back(reader.getBody()->getArgument(axis));
  }
  ImplicitLocOpBuilder b(producer.getLoc(), reader ? reader.getOperation() : load.getOperation());
  Value zero = arith::ConstantIntOp::create(b, 0, 64),
        nothing = arith::ConstantOp::create(b, b.getZeroAttr(load.getType()));
  auto full = producer.getInits()[0].getDefiningOp<FullOp>();
  Value init = full ? full.getValue() : nothing;
  if (!axes.empty())
    init = FullOp::create(b, arrayType(axes.size(), load.getType()), init, extents);
  const SmallVector<Value> bounds = extentsOf(b, producer.getResult(0));
  for (auto [axis, extent] : llvm::enumerate(space.extents))
    if (!write.separates(static_cast<int>(axis)))
      extents.push_back(extent);

  auto part = MapOp::create(b, extents, ValueRange(), init);
  b.setInsertionPointToStart(part.getBody());
  const ValueRange kept = part.getBody()->getArguments().take_front(axes.size());
  IRMapping position;
  if (reader) {
    SmallVector<Value> at(reader.getBody()->getNumArguments(), zero);
    for (auto [axis, index] : llvm::zip(axes, kept))
      at[axis] = index;
    position = cloneBody(b, reader, at);
  }
  SmallVector<Value> at(space.rank());
  for (auto [subscript, index] : llvm::zip(write.subscripts, load.getIndices()))
    if (subscript.axis >= 0)
      at[subscript.axis] = position.lookupOrDefault(index);
  size_t reduced = axes.size();
  for (Value &index : at)
    index = index ? index : part.getBody()->getArgument(reduced++);
  auto store = cast<StoreOp>(write.op);
  StoreOp::create(b, store.getCombiner(), cloneBody(b, producer, at).lookupOrDefault(store.getValue()), kept, true);
  for (LoadOp inner : part.getBody()->getOps<LoadOp>())
    inner.setInbounds(inBounds && inner.getInbounds());

  b.setInsertionPoint(load);
  Value element = axes.empty() ? part.getResult(0) : LoadOp::create(b, part.getResult(0), indices, true).getResult();
  if (!load.getInbounds())
    for (auto [index, extent] : llvm::zip(load.getIndices(), bounds))
      element = arith::SelectOp::create(b, WithinOp::create(b, index, zero, extent), element, nothing);
  load.replaceAllUsesWith(element);
  load.erase();
}

/// Serves one reader that wants only a sliver of an array, or wants all of it in another order of axes.
bool serveOneReader(MapOp producer) {
  Value array = producer.getResult(0);
  for (Operation *user : array.getUsers()) {
    auto load = cast<LoadOp>(user);
    auto reader = dyn_cast<MapOp>(load->getParentOp());
    if (!reader) {
      computeAsRead(producer, load, {}, false);
      return true;
    }
    const IndexSpace space = reader.describe();
    const Access &read = *llvm::find_if(space.reads, [&](const Access &each) { return each.op == user; });
    if (reader.isSparse() ||
        llvm::any_of(read.subscripts, [](const Subscript &each) { return each.kind > Subscript::Kind::Affine; }))
      continue;
    const auto axes =
        llvm::filter_to_vector(llvm::seq<int>(space.rank()), [&](int axis) { return read.separates(axis); });
    const bool transposes = array.hasOneUse() && read.inBounds && space.writes[0].isIdentity(space.rank()) &&
                            !read.isIdentity(space.rank()) && axes.size() == space.rank() &&
                            covers(space, read, reader);
    if (transposes || std::ssize(axes) < llvm::popcount(producer.describe().writes[0].axes())) {
      computeAsRead(producer, load, axes, transposes);
      return true;
    }
  }
  return false;
}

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

void narrowPairs(Kernel kernel) {
  auto serve = [](MapOp map) {
    return isOverPairs(map.getResult(0)) && serveOneReader(map) ? WalkResult::interrupt() : WalkResult::advance();
  };
  while (kernel.walk<WalkOrder::PostOrder, ReverseIterator>(serve).wasInterrupted())
    tidy(kernel);
}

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
