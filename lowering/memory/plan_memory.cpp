// Every array value owns one reference to its memory. It passes to a loop, a yield or the caller, or is released after
// its last use. Whether memory is shared is known only at run time (a loop may start with an input, and go on with its
// own result), so a sweep names the dying values that it could overwrite, and the runtime looks at their counts.
#include "lowering/analysis/stages.h"
#include "lowering/passes.h"

namespace sdlc::lowering {
namespace {

/// `sdl.empty` and `sdl.full` are only descriptions by now.
bool holdsMemory(Value value) { return isArray(value) && !isFresh(value); }

/// The arrays that must be alive during an op. A layout may refer to its CSR arrays.
SetVector<Value> neededArrays(Operation *op) {
  SetVector<Value> arrays;
  if (isa<DimOp>(op))
    return arrays;
  for (Value value : usedValues(op)) {
    if (auto derived = value.getDefiningOp<HostOp>(); derived && isa<LayoutType>(value.getType()))
      value = derived.getArguments()[0];
    if (auto inspect = value.getDefiningOp<InspectOp>())
      arrays.insert_range(ValueRange{inspect.getOffsets(), inspect.getIndices(), inspect.getValues()});
    else if (holdsMemory(value))
      arrays.insert(value);
  }
  return arrays;
}

/// Yields every result but those that are read only within their own tile.
SweepOp yieldStoredResults(SweepOp sweep) {
  const SmallVector<Stage, 0> stages = stagesOf(sweep);
  SetVector<Value> stored;
  stored.insert_range(sweep.getBody()->getTerminator()->getOperands());
  for (const Stage &stage : stages) {
    for (auto [number, result] : llvm::enumerate(stage.op->getResults())) {
      const bool local = stage.writesRows(number) && isFresh(stage.inits()[number]) &&
                         llvm::all_of(stages, [&, value = Value(result)](const Stage &reader) {
                           return reader.depth == stage.depth || !usedValues(reader.op).contains(value);
                         });
      if (!local)
        stored.insert(result);
    }
  }
  return reyield(sweep, stored.getArrayRef());
}

/// Whether result `number` of `heir` may overwrite `donor`: every element is read for the last time before that.
bool canOverwrite(SweepOp sweep, ArrayRef<Stage> stages, const Stage &heir, size_t number, Value donor) {
  const Access &write = heir.space.writes[number];
  const bool updates = heir.inits()[number] == donor;
  if (!updates) {
    // A fill would come before the tile's other stages have read the donor.
    if (donor.getType() != write.array.getType() || !heir.writesRows(number) ||
        heir.inits()[number].getDefiningOp<FullOp>())
      return false;
    for (int axis = 0; axis < rankOf(donor); ++axis)
      if (knownExtent(donor, axis, sweep) != knownExtent(write.array, axis, sweep))
        return false;
  }
  auto map = dyn_cast<MapOp>(heir.op);
  const bool once = map && (updates || definesElements(map, heir.space, number)) && visitsOnce(heir.space, write);
  for (const Stage &stage : stages) {
    if (!neededArrays(stage.op).contains(donor))
      continue;
    if (&stage == &heir) {
      if (llvm::count(stage.inits(), donor) != (updates ? 1 : 0) ||
          llvm::any_of(stage.space.reads,
                       [&](const Access &read) { return read.array == donor && !(once && samePosition(read, write)); }))
        return false;
      continue;
    }
    const std::optional<Lag> lag = stage.lagOn(donor);
    if (&stage > &heir || !lag || isa<ProductOp>(stage.op) != lag->banded || !heir.writesRows(number) ||
        (!lag->isZero() && (stage.depth == heir.depth || lag->rows > static_cast<int64_t>(sweep.getReach()))))
      return false;
  }
  return true;
}

void chooseDonors(SweepOp sweep, SetVector<Value> dying) {
  const SmallVector<Stage, 0> stages = stagesOf(sweep);
  const SmallVector<Value> yielded = sweep.getBody()->getTerminator()->getOperands();
  SmallVector<Value> donors;
  SmallVector<int64_t> heirs;
  for (const Stage &stage : stages) {
    for (auto [number, result] : llvm::enumerate(stage.op->getResults())) {
      const auto *position = llvm::find(yielded, result);
      if (position == yielded.end() || !isArray(result))
        continue;
      // What the stage itself reads comes first: those lines are in the cache already.
      SetVector<Value> candidates;
      if (Value init = stage.inits()[number]; holdsMemory(init)) {
        candidates.insert(init);
      } else {
        candidates.insert_range(llvm::map_range(stage.space.reads, [](const Access &read) { return read.array; }));
        candidates.insert_range(dying);
      }
      for (Value donor : candidates) {
        if (dying.contains(donor) && canOverwrite(sweep, stages, stage, number, donor)) {
          dying.remove(donor);
          donors.push_back(donor);
          heirs.push_back(position - yielded.begin());
          break;
        }
      }
    }
  }
  if (donors.empty())
    return;
  sweep.getDonorsMutable().assign(donors);
  sweep.setHeirs(heirs);
}

/// Plans a block that starts with one reference to each of `owned`, and borrows all else.
void planBlock(Block &block, SetVector<Value> owned) {
  DenseMap<Value, Operation *> lastUse;
  for (Operation &op : block)
    for (Value array : neededArrays(&op))
      lastUse[array] = &op;
  OpBuilder builder = OpBuilder::atBlockBegin(&block);
  auto own = [&](ValueRange values, Location location) {
    for (Value value : values) {
      if (holdsMemory(value) && lastUse.contains(value))
        owned.insert(value);
      else if (holdsMemory(value))
        ReleaseOp::create(builder, location, value);
    }
  };
  const SmallVector<Operation *> ops = llvm::to_vector(llvm::make_pointer_range(block));
  own(owned.takeVector(), block.getParentOp()->getLoc());

  for (Operation *op : ops) {
    SetVector<Value> dying;
    for (Value array : neededArrays(op))
      if (lastUse[array] == op && owned.contains(array))
        dying.insert(array);
    if (auto exit = dyn_cast<BreakIfOp>(op))
      exit.getReleasedMutable().assign(owned.getArrayRef());
    owned.set_subtract(dying);

    builder.setInsertionPoint(op);
    if (isa<LoopOp, ReshapeOp, Collective>(op) || op->hasTrait<OpTrait::IsTerminator>()) {
      SetVector<Value> borrowed;
      for (Region &region : op->getRegions())
        for (Operation &inner : region.getOps())
          borrowed.insert_range(neededArrays(&inner));
      for (Value passed : op->getOperands())
        if (holdsMemory(passed) && (borrowed.contains(passed) || !dying.remove(passed)))
          RetainOp::create(builder, op->getLoc(), passed);
    }
    if (auto loop = dyn_cast<LoopOp>(op)) {
      planBlock(*loop.getBody(), SetVector<Value>(loop.getCarried().begin(), loop.getCarried().end()));
    } else if (auto branch = dyn_cast<scf::IfOp>(op); branch && branch.elseBlock() != nullptr) {
      planBlock(*branch.thenBlock(), dying);
      planBlock(*branch.elseBlock(), dying);
      dying.clear();
    } else if (branch) {
      planBlock(*branch.thenBlock(), {});
    } else if (auto launch = dyn_cast<scf::ExecuteRegionOp>(op)) {
      planBlock(launch.getRegion().front(), std::exchange(dying, {}));
    } else if (auto sweep = dyn_cast<SweepOp>(op)) {
      chooseDonors(sweep, dying);
    }
    builder.setInsertionPointAfter(op);
    for (Value array : dying)
      ReleaseOp::create(builder, op->getLoc(), array);
    own(op->getResults(), op->getLoc());
  }
}

} // namespace

void planMemory(Kernel kernel) {
  kernel.walk([](SweepOp sweep) { yieldStoredResults(sweep); });
  planBlock(kernel.front(), {});
}

} // namespace sdlc::lowering
