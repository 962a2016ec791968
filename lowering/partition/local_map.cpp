// A result's axis follows the index that writes it. Along any other axis, a rank either keeps the stores that fall into
// its own block, or collects its stores in a window and sends them to their owners.
#include "lowering/partition/local_map.h"

#include "lowering/partition/local_read.h"

namespace sdlc::lowering {
namespace {

using Kind = Subscript::Kind;

arith::AtomicRMWKind arithmeticOf(Combiner combiner, Type type) {
  using enum arith::AtomicRMWKind;
  const bool real = isa<FloatType>(type), flag = type.isInteger(1);
  switch (combiner) {
  case Combiner::Add:
    return real ? addf : addi;
  case Combiner::Mul:
    return real ? mulf : muli;
  case Combiner::Min:
    return real ? minimumf : flag ? minu : mins;
  default:
    return real ? maximumf : flag ? maxu : maxs;
  }
}

class Result {
public:
  Result(LocalSpace &share, size_t number)
      : share(share), blocks(share.blocks), b(blocks.b), write(share.space.writes[number]),
        store(cast<StoreOp>(write.op)), combiner(store.getCombiner()), oldInit(share.map.getInits()[number]),
        number(number) {
    for (int axis = 0; axis < static_cast<int>(share.indices.size()); ++axis)
      reduced |= write.separates(axis) || share.indices[axis].isWhole() ? 0 : axisBit(axis);
    for (int position = 0; position < rankOf(oldInit); ++position)
      axes.push_back(axisFor(position));
    init = isArray(oldInit) ? blocks.blockOf(oldInit, axes) : blocks[oldInit];
  }

  /// An update in place reads the old element from its own block. Where the store is dropped, that is not needed.
  Value readOwn(const Access &read) {
    if (read.array != oldInit || routed >= 0 || !samePosition(read, write))
      return {};
    SmallVector<Value> subscripts;
    for (auto [position, axis] : llvm::enumerate(axes))
      subscripts.push_back(share.subscriptIn(axis, read, static_cast<int>(position)));
    return LoadOp::create(share.body, init, subscripts, read.inBounds && !filters);
  }

  void emitStore() {
    SmallVector<Value> subscripts, extents = blocks.lengthsOf(axes);
    for (int position = 0; position < static_cast<int>(axes.size()); ++position) {
      if (position != routed) {
        subscripts.push_back(share.subscriptIn(axes[position], write, position));
        continue;
      }
      const Purpose purpose = combiner == Combiner::Assign ? Purpose::Assigning : Purpose::Combining;
      std::tie(route, subscripts.emplace_back()) = share.route(purpose, axes[position], write, position, reducedAxes());
      extents[position] = route.getLength();
    }
    Value start = init;
    if (route && combiner == Combiner::Assign)
      start = EmptyOp::create(b, init.getType(), extents);
    else if (route || startsApart())
      start = axes.empty() ? identity() : FullOp::create(b, init.getType(), identity(), extents);
    share.local.getInitsMutable()[number].set(start);
    StoreOp::create(share.body, combiner, withoutGhosts(blocks[store.getValue()]), subscripts,
                    write.inBounds && !filters);
  }

  /// The builder stands after the map.
  void complete() {
    Value result = share.local.getResult(number);
    if (route) {
      result = ScatterOp::create(b, result.getType(), combiner, route.getPlan(), result, init, routed);
    } else if (reduced != 0) {
      result = AllreduceOp::create(b, result.getType(), b.getArrayAttr(CombinerAttr::get(b.getContext(), combiner)),
                                   result, reducedAxes())
                   .getResult(0);
      if (startsApart())
        result = withInit(result);
    }
    if (axes.empty())
      blocks.scalars.map(write.array, result);
    else
      blocks.define(write.array, {result, axes});
  }

private:
  Axis axisFor(int position) {
    const Subscript &subscript = write.subscripts[position];
    const Axis &present = blocks.array(oldInit).axes[position];
    if (subscript.kind == Kind::Entry)
      return share.pattern.entries;
    const bool repeats = positionOf(write, subscript.axis) != position;
    if (share.isRegular(subscript) && !repeats && !share.indices[subscript.axis].isWhole()) {
      const Axis &index = share.indices[subscript.axis];
      Axis axis = blocks.divided(index.axisClass, present.extent);
      axis.base = index.isDivided() ? index.base : axis.base;
      return axis;
    }

    Axis axis = isFresh(oldInit) || present.split
                    ? blocks.divided(blocks.classOf(write.array, position), present.extent)
                    : present;
    const bool crossesRanks = (share.withRows(subscript.axes) & reduced) != 0, sends = crossesRanks && routed < 0;
    // A window may go to blocks of the very class that is summed over; stores can only be kept by those of another.
    const Axes others = share.splitAmong(sends ? ~reduced : ~AxisSet{0});
    if (llvm::any_of(llvm::concat<const Axis>(others, axes),
                     [&](const Axis &other) { return other.axisClass == axis.axisClass; }) ||
        (crossesRanks && !sends))
      axis = blocks.whole(axis.extent);
    if (sends && (!axis.isWhole() || combiner == Combiner::Assign)) {
      routed = position;
      axis.ghost = 0;
    } else {
      filters |= !axis.isWhole();
    }
    return axis;
  }

  Value reducedAxes() { return blocks.gridAxesOf(share.splitAmong(reduced)); }

  arith::AtomicRMWKind arithmetic() { return arithmeticOf(combiner, store.getValue().getType()); }
  TypedAttr identityAttr() {
    return arith::getIdentityValueAttr(arithmetic(), store.getValue().getType(), b, b.getLoc());
  }
  Value identity() { return arith::ConstantOp::create(b, identityAttr()); }

  /// Whether the init would count once for each rank, and so has to join the total afterwards.
  bool startsApart() {
    if (reduced == 0 || combiner > Combiner::Mul)
      return false;
    auto full = oldInit.getDefiningOp<FullOp>();
    Attribute start;
    return !matchPattern(full ? full.getValue() : oldInit, m_Constant(&start)) || start != identityAttr();
  }

  Value withInit(Value total) {
    auto join = [&](Value x, Value y) { return arith::getReductionOp(arithmetic(), b, b.getLoc(), x, y); };
    if (axes.empty())
      return join(init, total);
    return buildArray(b, b.getLoc(), blocks.lengthsOf(axes), store.getValue().getType(), [&](ValueRange at) {
      Value old = LoadOp::create(b, init, at, true);
      return join(old, LoadOp::create(b, total, at, true));
    });
  }

  Value withoutGhosts(Value value) {
    for (auto [axis, index] : llvm::enumerate(share.indices)) {
      if ((reduced & axisBit(static_cast<int>(axis))) == 0 || index.ghost == 0)
        continue;
      auto local = [&, &index = index](Bound bound) {
        Value global = blocks.part(bound, index);
        return arith::SubIOp::create(b, global, blocks.part(Bound::Origin, index));
      };
      Value begin = local(Bound::OwnBegin), end = local(Bound::OwnEnd);
      Value owned = WithinOp::create(share.body, share.local.getBody()->getArgument(axis), begin, end);
      value = arith::SelectOp::create(share.body, owned, value, identity());
    }
    return value;
  }

  LocalSpace &share;
  Blocks &blocks;
  ImplicitLocOpBuilder &b;
  const Access &write;
  StoreOp store;
  Combiner combiner;
  Value oldInit, init;
  size_t number;
  AxisSet reduced = 0; ///< The split indices along which ranks contribute to the same elements.
  Axes axes;
  bool filters = false;
  int routed = -1;
  RouteOp route;
};

} // namespace

void emitLocalMap(Blocks &blocks, MapOp map) {
  LocalSpace share(blocks, map);
  SmallVector<Result, 1> results;
  for (size_t number = 0; number < map.getNumResults(); ++number)
    results.emplace_back(share, number);
  const Access *read = share.space.reads.begin();
  Result *written = results.begin();
  for (Operation &op : *map.getBody()) {
    if (isa<StoreOp>(op)) {
      written++->emitStore();
    } else if (isa<LoadOp>(op)) {
      Value own = results.size() == 1 ? results.front().readOwn(*read) : Value();
      blocks.scalars.map(op.getResult(0), own ? own : emitLocalRead(share, *read));
      ++read;
    } else {
      share.body.clone(op, blocks.scalars);
    }
  }
  blocks.b.setInsertionPointAfter(share.local);
  for (Result &result : results)
    result.complete();
}

} // namespace sdlc::lowering
