#include "lowering/partition/blocks.h"

#include "lowering/analysis/extents.h"

namespace sdlc::lowering {

int Blocks::classOf(Value old, int axis) {
  const int axisClass = classes.classOf(old, axis);
  return axisClass >= 0 && outerOnly && classes[axisClass].inner ? -1 : axisClass;
}

Value Blocks::canonical(Value extent) const {
  while (Value kept = renamed.lookup(extent))
    extent = kept;
  return extent;
}

Axis Blocks::plain(int axisClass, Value extent) const { return {canonical(extent), axisClass, canonical(extent)}; }

Axis Blocks::divided(int axisClass, Value extent) const {
  Axis axis = plain(axisClass, extent);
  if (axis.isWhole())
    return axis;
  const AxisClasses::Traits traits = classes[axisClass];
  axis.ghost = traits.ghost;
  axis.base = canonical(withoutMargins(axis.extent));
  if (traits.constant && matchPattern(axis.base, m_Constant()) && areNear(traits.constant, axis.base))
    axis.base = scalars.lookup(traits.constant);
  return axis;
}

Axes Blocks::wholeAxes(Value old) const {
  return llvm::map_to_vector<3>(array(old).axes, [&](const Axis &axis) { return whole(axis.extent); });
}

Axis Blocks::cover(const Axis &source, const Axis &index, int64_t stride, Value low, Value high) {
  return derived(source, source.extent,
                 CoverOp::create(b, splitOf(source), splitOf(index), integer(stride), low, high));
}

bool Blocks::agree(const Axis &a, const Axis &b) const {
  if (a.axisClass != b.axisClass || a.split != b.split)
    return false;
  auto cutsItself = [&](const Axis &axis) { return canonical(axis.base) == canonical(axis.extent); };
  return !a.isDivided() ||
         (a.ghost == b.ghost && (canonical(a.base) == canonical(b.base) || (cutsItself(a) && cutsItself(b))));
}

Value Blocks::splitOf(const Axis &axis) {
  if (axis.split)
    return axis.split;
  return DivideOp::create(b, axis.axisClass, axis.extent, axis.isWhole() ? axis.extent : axis.base,
                          integer(axis.ghost));
}

SmallVector<Value> Blocks::lengthsOf(ArrayRef<Axis> axes) {
  return llvm::map_to_vector(axes, [&](const Axis &axis) { return lengthOf(axis); });
}

Value Blocks::gridAxesOf(ArrayRef<Axis> axes) {
  auto all = llvm::map_to_vector(axes, [](const Axis &axis) { return axis.axisClass; });
  llvm::sort(all);
  Value gridAxes = integer(0);
  for (int axisClass : all)
    if (axisClass >= 0)
      gridAxes = b.createOrFold<arith::OrIOp>(GridAxesOp::create(b, axisClass), gridAxes);
  return gridAxes;
}

Value Blocks::reshape(Value block, ValueRange extents) {
  return ReshapeOp::create(b, arrayType(extents.size(), getElementTypeOrSelf(block)), block, extents);
}

Value Blocks::blockOf(Value old, ArrayRef<Axis> wanted, bool fallback) {
  if (auto full = old.getDefiningOp<FullOp>())
    return FullOp::create(b, old.getType(), (*this)[full.getValue()], lengthsOf(wanted));
  if (old.getDefiningOp<EmptyOp>())
    return EmptyOp::create(b, old.getType(), lengthsOf(wanted));
  return convert(array(old), wanted, fallback);
}

Value Blocks::convert(const Distributed &source, ArrayRef<Axis> wanted, bool fallback) {
  if (llvm::equal(source.axes, wanted, [&](const Axis &x, const Axis &y) { return agree(x, y); })) {
    // Later passes know extents by their names.
    const bool named = llvm::equal(source.axes, wanted, [](const Axis &x, const Axis &y) {
      return !x.isDivided() || (x.extent == y.extent && x.base == y.base);
    });
    return named ? source.block : reshape(source.block, lengthsOf(wanted));
  }
  auto splitsOf = [&](ArrayRef<Axis> axes) {
    return llvm::map_to_vector(axes, [&](const Axis &axis) { return splitOf(axis); });
  };
  const SmallVector<Value> from = splitsOf(source.axes), to = splitsOf(wanted), lengths = lengthsOf(wanted);
  auto isOneSlice = [](Value split) {
    auto cover = split.getDefiningOp<CoverOp>();
    return cover && matchPattern(cover.getStride(), m_Zero());
  };
  if (llvm::any_of(to, isOneSlice))
    return BroadcastOp::create(b, source.block.getType(), fallback, source.block, from, to, lengths);
  if (llvm::all_of(wanted, [](const Axis &axis) { return axis.isWhole(); }))
    return AllgatherOp::create(b, source.block.getType(), fallback, source.block, from, to, lengths);
  return AllToAllOp::create(b, source.block.getType(), fallback, source.block, from, to, lengths);
}

LocalPattern Blocks::patternOf(Value offsets, Value indices, const Axis &rows) {
  LocalPattern pattern{.rows = rows, .entries = whole(array(indices).axes[0].extent)};
  const Axis fenceposts = array(offsets).axes[0];
  if (auto given = givenPatterns.find(offsets); given != givenPatterns.end() && agree(given->second.rows, rows)) {
    pattern = given->second;
  } else if (rows.isWhole()) {
    pattern.offsets = blockOf(offsets, whole(fenceposts.extent));
  } else {
    Value split = splitOf(rows), fenced = blockOf(offsets, derived(rows, fenceposts.extent, FenceOp::create(b, split)));
    auto entries = EntriesOp::create(b, fenced, split);
    pattern.offsets = entries.getResult();
    pattern.entries = derived(rows, pattern.entries.extent, entries.getEntries());
  }
  pattern.indices = blockOf(indices, pattern.entries);
  return pattern;
}

} // namespace sdlc::lowering
