// Along each axis, a read finds its elements in the rank's own block, in that block's ghosts, in a window of the
// interval that an affine subscript reaches, or in a window of the slices that an irregular one names.
#include "lowering/partition/local_read.h"

namespace sdlc::lowering {
namespace {

using Kind = Subscript::Kind;

class Read {
public:
  Read(LocalSpace &share, const Access &read)
      : share(share), blocks(share.blocks), read(read), source(blocks.array(read.array).axes) {}

  Value emit() {
    const int rank = static_cast<int>(source.size());
    // Ghosts are exchanged only between plain blocks, from which a gather may then take its window.
    const bool inGhosts = llvm::all_of(llvm::seq(rank), [&](int position) {
      return source[position].isWhole() || (isIrregular(position) && source[position].isDivided()) ||
             alignedAxis(position, true);
    });
    for (int position = 0; position < rank; ++position)
      wanted.push_back(axisFor(position, inGhosts));
    const int routed = chooseRouted();

    Value block = blocks.blockOf(read.array, wanted);
    const bool shifts = inGhosts && llvm::any_of(llvm::seq(rank), [&](int position) { return reachOf(position) > 0; });
    if (shifts)
      block = withHalo(block);
    SmallVector<Value> subscripts;
    for (int position = 0; position < rank; ++position)
      subscripts.push_back(position == routed ? gather(block, position)
                                              : share.subscriptIn(wanted[position], read, position));
    // From a ghost, a shift may lead out of the block.
    const bool leaves = shifts && shiftedAxes(read) > 0 && !matchContraction(share.map, share.space);
    return LoadOp::create(share.body, block, subscripts,
                          read.inBounds && !leaves && (routed < 0 || share.map.isSparse()));
  }

private:
  /// The least and greatest small offset with which the map reads this position of the array in the same way, so that
  /// all points of a stencil share one window.
  std::pair<int64_t, int64_t> hullOf(int position) const {
    const Subscript &own = read.subscripts[position];
    std::pair hull{own.offset.value_or(0), own.offset.value_or(0)};
    for (const Access &other : share.space.reads) {
      if (other.array != read.array)
        continue;
      if (const Subscript &each = other.subscripts[position];
          hasSmallOffset(each) && each.axis == own.axis && each.stride == own.stride)
        hull = {std::min(hull.first, each.offset.value_or(0)), std::max(hull.second, each.offset.value_or(0))};
    }
    return hull;
  }

  int64_t reachOf(int position) const {
    if (source[position].isWhole() || !hasSmallOffset(read.subscripts[position]))
      return 0;
    const auto [low, high] = hullOf(position);
    return std::max(-low, high);
  }

  /// The axis, if one that is cut as the index is holds all that is read.
  std::optional<Axis> alignedAxis(int position, bool inGhosts) const {
    const Subscript &subscript = read.subscripts[position];
    const bool repeats = positionOf(read, subscript.axis) != position;
    if (!hasSmallOffset(subscript) || subscript.stride != 1 || repeats || !share.indices[subscript.axis].isDivided())
      return std::nullopt;
    const Axis &index = share.indices[subscript.axis], &present = source[position];
    Axis axis = blocks.divided(index.axisClass, present.extent);
    const bool cutAlike =
        present.isDivided() && present.axisClass == index.axisClass && blocks.canonical(present.base) == index.base;
    const int64_t reach = reachOf(position);
    if ((!cutAlike && axis.base != index.base) || reach > (inGhosts ? axis.ghost : 0))
      return std::nullopt;
    axis.base = index.base;
    if (reach == 0 && index.ghost == 0)
      axis.ghost = cutAlike ? present.ghost : 0;
    return axis;
  }

  /// An irregular subscript keeps the source's axis for now.
  Axis axisFor(int position, bool inGhosts) {
    const Subscript &subscript = read.subscripts[position];
    const Axis &present = source[position];
    if (present.isWhole())
      return present;
    if (subscript.kind == Kind::Entry)
      return share.pattern.entries;
    if (const std::optional<Axis> aligned = alignedAxis(position, inGhosts))
      return *aligned;
    if (isIrregular(position))
      return present;
    const Axis &index = subscript.kind == Kind::Uniform ? present : share.indices[subscript.axis];
    if (index.isWhole() && subscript.is(subscript.axis) && index.extent == blocks.canonical(present.extent))
      return blocks.whole(present.extent);
    if (hasSmallOffset(subscript)) {
      const auto [low, high] = hullOf(position);
      return blocks.cover(present, index, subscript.stride, blocks.integer(low), blocks.integer(high));
    }
    Value offset = share.offsetOf(indicesOf(read)[position]);
    return blocks.cover(present, index, subscript.stride, offset, offset);
  }

  bool isIrregular(int position) const {
    const Subscript &subscript = read.subscripts[position];
    return subscript.kind == Kind::Irregular || (subscript.kind == Kind::Affine && !share.isRegular(subscript));
  }

  /// One irregular subscript is routed, among ranks that want the same part of the other axes. The rest need all.
  int chooseRouted() {
    AxisSet followed = 0;
    for (const Subscript &subscript : read.subscripts)
      followed |= share.isRegular(subscript) || subscript.kind == Kind::Entry ? subscript.axes : 0;
    const Axes others = share.splitAmong(followed);
    int routed = -1;
    for (auto [number, axis] : llvm::enumerate(wanted)) {
      if (!isIrregular(static_cast<int>(number)) || axis.isWhole())
        continue;
      const int own = axis.axisClass;
      if (routed >= 0 || llvm::any_of(others, [&](const Axis &other) { return other.axisClass == own; })) {
        axis = blocks.whole(axis.extent);
        continue;
      }
      routed = static_cast<int>(number);
      if (axis.split && axis.split.getDefiningOp<FenceOp>())
        axis = blocks.plain(own, axis.extent);
    }
    return routed;
  }

  /// Replaces the block by the window, and gives the subscript in it.
  Value gather(Value &block, int position) {
    Value varies = blocks.gridAxesOf(share.splitAmong(share.withRows(read.subscripts[position].axes)));
    auto [route, subscript] = share.route(Purpose::Reading, wanted[position], read, position, varies);
    SmallVector<Value> extents = blocks.lengthsOf(wanted);
    extents[position] = route.getLength();
    block = GatherOp::create(blocks.b, block.getType(), route.getPlan(), block, position, extents);
    return subscript;
  }

  int shiftedAxes(const Access &access) const {
    return static_cast<int>(llvm::count_if(llvm::zip(access.subscripts, source), [](auto each) {
      return !std::get<1>(each).isWhole() && std::get<0>(each).offset != 0;
    }));
  }

  Value withHalo(Value block) {
    const bool corners = llvm::any_of(
        share.space.reads, [&](const Access &other) { return other.array == read.array && shiftedAxes(other) > 1; });
    const auto splits = llvm::map_to_vector(wanted, [&](const Axis &axis) { return blocks.splitOf(axis); });
    Value exchange = NeighboursOp::create(blocks.b, corners, splits, getElementTypeOrSelf(block));
    return HaloOp::create(blocks.b, block, exchange);
  }

  LocalSpace &share;
  Blocks &blocks;
  const Access &read;
  const Axes source;
  Axes wanted;
};

} // namespace

Value emitLocalRead(LocalSpace &share, const Access &read) { return Read(share, read).emit(); }

} // namespace sdlc::lowering
