#include "lowering/partition/local_ops.h"

#include "lowering/partition/regrouping.h"
#include "lowering/partition/split_routines.h"

namespace sdlc::lowering {
namespace {

SmallVector<Value> extentsOf(const Blocks &blocks, ArrayRef<Axis> axes) {
  return llvm::map_to_vector(axes, [&](const Axis &axis) { return blocks.canonical(axis.extent); });
}

/// One axis for the elements of `group`, of which only the first may be split.
Axis flatten(Blocks &blocks, ArrayRef<Axis> axes, ArrayRef<int> group) {
  Value factor = blocks.integer(1);
  for (int axis : group.drop_front())
    factor = blocks.b.createOrFold<arith::MulIOp>(axes[axis].extent, factor);
  const Axis &first = axes[group.front()];
  Value extent = blocks.b.createOrFold<arith::MulIOp>(first.extent, factor);
  if (first.isWhole() || group.size() == 1)
    return group.size() == 1 ? first : blocks.whole(extent);
  return blocks.derived(first, extent, ScaleOp::create(blocks.b, blocks.splitOf(first), factor));
}

/// The rows and the columns of a layout. Vectors follow the columns only where the rows are split.
std::array<Axis, 2> axesOf(Blocks &blocks, InspectOp inspect) {
  const Axis rows = blocks.divided(blocks.classOf(inspect, 0), blocks[inspect.getRows()]);
  return {rows, blocks.divided(rows.isWhole() ? -1 : blocks.classOf(inspect, 1), blocks[inspect.getColumns()])};
}

} // namespace

void emitLocal(Blocks &blocks, LoadOp load) {
  Axes wanted = blocks.array(load.getArray()).axes;
  SmallVector<Value> indices;
  for (auto [axis, old] : llvm::zip(wanted, load.getIndices())) {
    Value index = blocks[old];
    if (!axis.isWhole()) {
      axis = blocks.cover(axis, axis, 0, index, index);
      index = arith::SubIOp::create(blocks.b, index, blocks.part(Bound::Origin, axis));
    }
    indices.push_back(index);
  }
  Value block = blocks.blockOf(load.getArray(), wanted);
  blocks.scalars.map(load.getResult(), LoadOp::create(blocks.b, block, indices, load.getInbounds()));
}

// The axes that change are moved as one, between blocks of whole rows of both shapes.
void emitLocal(Blocks &blocks, ReshapeOp reshape) {
  const Axes present = blocks.array(reshape.getArray()).axes;
  const auto extents = llvm::map_to_vector(reshape.getExtents(), [&](Value extent) { return blocks[extent]; });
  if (auto full = reshape.getArray().getDefiningOp<FullOp>()) {
    Axes axes;
    for (auto [axis, extent] : llvm::enumerate(extents))
      axes.push_back(blocks.divided(blocks.classOf(reshape, static_cast<int>(axis)), extent));
    const SmallVector<Value> lengths = blocks.lengthsOf(axes);
    return blocks.define(reshape,
                         {FullOp::create(blocks.b, reshape.getType(), blocks[full.getValue()], lengths), axes});
  }
  const Regrouping change(extentsOf(blocks, present), extents);
  Axes from = blocks.wholeAxes(reshape.getArray());
  Axes to = llvm::map_to_vector<3>(extents, [&](Value extent) { return blocks.whole(extent); });
  for (auto [before, after] : change.kept)
    from[before] = to[after] = present[before];
  if (change.from.empty() || change.to.empty()) {
    Value block = blocks.blockOf(reshape.getArray(), from);
    return blocks.define(reshape, {blocks.reshape(block, blocks.lengthsOf(to)), to});
  }

  const int first = change.from.front(), target = change.to.front(), usual = blocks.classOf(reshape, target);
  from[first] = present[first].isDivided() && present[first].ghost == 0
                    ? present[first]
                    : blocks.plain(present[first].axisClass, present[first].extent);
  if (llvm::none_of(to, [&](const Axis &axis) { return axis.axisClass == usual; }))
    to[target] = blocks.plain(usual, extents[target]);
  Axes flatFrom, flatTo;
  for (int axis = 0; axis < static_cast<int>(from.size()); ++axis) {
    if (axis != first && llvm::is_contained(change.from, axis))
      continue;
    flatFrom.push_back(axis == first ? flatten(blocks, from, change.from) : from[axis]);
    flatTo.push_back(axis == first ? flatten(blocks, to, change.to) : from[axis]);
  }
  Value block = blocks.blockOf(reshape.getArray(), from, from[first].isWhole());
  block = blocks.convert({blocks.reshape(block, blocks.lengthsOf(flatFrom)), flatFrom}, flatTo);
  blocks.define(reshape, {blocks.reshape(block, blocks.lengthsOf(to)), to});
}

void emitLocal(Blocks &blocks, CallOp call) {
  const SmallVector<bool> split = splitOperands(call);
  const int own = blocks.classOf(call.getResult(0), AxisClasses::kCallAxis);
  SmallVector<Value> splits;
  SmallVector<Axes> layouts;
  Axis rows;
  auto localise = [&](Value old) {
    if (!isArray(old))
      return blocks[old];
    Axes &axes = layouts.emplace_back(blocks.wholeAxes(old));
    if (own >= 0 && split[layouts.size() - 1]) {
      if (!call.getRowwise() || rows.isWhole())
        rows = blocks.plain(own, axes[0].extent);
      axes[0] = rows;
      splits.push_back(blocks.splitOf(rows));
    }
    return blocks.blockOf(old, axes, split.empty());
  };
  SmallVector<Value> inputs = llvm::map_to_vector(call.getInputs(), localise);
  const size_t firstResult = layouts.size();
  const SmallVector<Value> inits = llvm::map_to_vector(call.getInits(), localise);
  const bool communicates = !splits.empty() && !call.getRowwise();
  if (communicates)
    inputs.append(splits);
  auto local =
      CallOp::create(blocks.b, call.getResultTypes(), (call.getRoutine() + (communicates ? kSplitSuffix : "")).str(),
                     call.getRowwise(), call.getThreaded(), inputs, inits);
  const Axes *layout = layouts.begin() + firstResult;
  for (auto [old, result] : llvm::zip(call.getResults(), local.getResults())) {
    if (isArray(old))
      blocks.define(old, {result, *layout++});
    else
      blocks.scalars.map(old, result);
  }
}

void emitLocal(Blocks &blocks, InspectOp inspect) {
  const auto [rows, columns] = axesOf(blocks, inspect);
  const LocalPattern pattern = blocks.patternOf(inspect.getOffsets(), inspect.getIndices(), rows);
  Value values = blocks.blockOf(inspect.getValues(), pattern.entries);
  SmallVector<Value, 2> splits;
  if (!rows.isWhole())
    splits = {blocks.splitOf(rows), blocks.splitOf(columns)};
  const SmallVector<Value> lengths = blocks.lengthsOf({rows, columns});
  blocks.scalars.map(inspect.getResult(),
                     InspectOp::create(blocks.b, lengths[0], lengths[1], pattern.offsets, pattern.indices, values,
                                       blocks[inspect.getProducts()], inspect.getTransposed(), false, splits));
}

void emitLocal(Blocks &blocks, ProductOp product) {
  ImplicitLocOpBuilder &b = blocks.b;
  auto inspect = product.getLayout().getDefiningOp<InspectOp>();
  auto [written, summed] = axesOf(blocks, inspect);
  if (inspect.getTransposed())
    std::swap(written, summed);
  Value vector = blocks.blockOf(product.getVector(), summed), init = blocks.blockOf(product.getInit(), written);
  Value result = ProductOp::create(b, blocks[inspect], vector, init);
  if (inspect.getTransposed() && summed.axisClass != written.axisClass) {
    Value others = b.createOrFold<arith::XOrIOp>(blocks.gridAxesOf(written), blocks.integer(-1));
    Value over = b.createOrFold<arith::AndIOp>(blocks.gridAxesOf(summed), others);
    result = AllreduceOp::create(b, result.getType(), b.getArrayAttr(CombinerAttr::get(b.getContext(), Combiner::Add)),
                                 result, over)
                 .getResult(0);
  }
  blocks.define(product, {result, {written}});
}

} // namespace sdlc::lowering
