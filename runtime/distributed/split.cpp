// The numbers that define a split may not have been checked yet, so this arithmetic is wide and then clamped.
#include "runtime/distributed/split.h"

#include "runtime/distributed/entry_points.h"
#include "runtime/distributed/ranks.h"

#include <limits>

namespace sdlc::rt {
namespace {

using Wide = __int128;
using enum Split::Rule;

constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();

Interval within(Wide begin, Wide end, int64_t extent) {
  begin = std::clamp<Wide>(begin, 0, extent);
  return {static_cast<int64_t>(begin), static_cast<int64_t>(std::clamp<Wide>(end, begin, extent))};
}

/// Where a block begins, whatever the extent. The last one has no end.
int64_t cutOf(const Split &split, int part) {
  if (part == 0 || part == split.parts)
    return part == 0 ? 0 : kLargest;
  if (split.bounds != nullptr)
    return split.bounds[part];
  return split.base / split.parts * part + split.base % split.parts * part / split.parts;
}

/// The last part that begins at or before an index.
int blockAt(const Split &split, int64_t index) {
  if (split.bounds != nullptr)
    return static_cast<int>(std::upper_bound(split.bounds + 1, split.bounds + split.parts, index) - split.bounds - 1);
  return index >= split.base ? split.parts - 1 : static_cast<int>(((Wide{index} + 1) * split.parts - 1) / split.base);
}

Wide floorOf(Wide numerator, Wide denominator) {
  return numerator / denominator - (numerator % denominator < 0 ? 1 : 0);
}

/// The hull of stride * i + o, for i in `indices` and low <= o <= high.
Interval imageOf(Interval indices, Wide stride, Wide low, Wide high, int64_t extent) {
  if (indices.length() == 0)
    return {};
  const Wide first = stride * indices.begin, last = stride * (indices.end - 1);
  return within(std::min(first, last) + low, std::max(first, last) + high + 1, extent);
}

/// Each i for which stride * i + o is in `indices` for some low <= o <= high.
Interval preimageOf(Interval indices, Wide stride, Wide low, Wide high, int64_t extent) {
  Wide least = indices.begin - high, most = indices.end - 1 - low;
  if (indices.length() == 0 || stride == 0)
    return {0, indices.length() > 0 && least <= 0 && most >= 0 ? extent : 0};
  if (stride < 0)
    std::tie(least, most, stride) = std::tuple(-most, -least, -stride);
  return within(-floorOf(-least, stride), floorOf(most, stride) + 1, extent);
}

Interval scaled(Interval indices, const Split &split) {
  return within(Wide{indices.begin} * split.stride, Wide{indices.end} * split.stride, split.extent);
}

Split derived(Split::Rule rule, const Split &parent, int64_t extent) {
  return {.extent = std::max<int64_t>(extent, 0),
          .gridAxes = parent.gridAxes,
          .ranks = parent.ranks,
          .rule = rule,
          .parent = &parent};
}

Split whole(Ranks *ranks, int64_t extent) {
  return Split{.extent = std::max<int64_t>(extent, 0), .ranks = ranks}.locate();
}

bool sameIndices(Interval a, Interval b) { return a == b || (a.length() == 0 && b.length() == 0); }

bool sameCuts(const Split &a, const Split &b) {
  return a.rule == Blocks && b.rule == Blocks && a.gridAxes == b.gridAxes && a.base == b.base && a.bounds == b.bounds;
}

} // namespace

Interval Split::stored(int part) const {
  switch (rule) {
  case Blocks: {
    // The origin does not depend on the extent, even where that leaves nothing.
    const int64_t begin = std::max<int64_t>(cutOf(*this, part) - ghost, 0);
    const auto end = static_cast<int64_t>(std::min<Wide>(Wide{cutOf(*this, part + 1)} + ghost, extent));
    return {begin, std::max(begin, end)};
  }
  case Cover:
    return imageOf(stride == 0 ? Interval{0, 1} : parent->stored(part), stride, low, high, extent);
  case Preimage:
    return preimageOf(parent->owned(part), stride, low, low, extent);
  case Scale:
    return scaled(parent->stored(part), *this);
  default: {
    const Interval rows = parent->stored(part);
    return within(std::min(rows.begin, parent->extent), Wide{rows.end} + 1, extent);
  }
  }
}

Interval Split::owned(int part) const {
  const Interval held = stored(part);
  if (rule == Blocks)
    return {std::clamp(cutOf(*this, part), held.begin, held.end),
            std::clamp(cutOf(*this, part + 1), held.begin, held.end)};
  if (rule != Fence)
    return held;
  const Interval rows = parent->owned(part);
  return within(std::min(rows.begin, parent->extent), part == parts - 1 ? extent : std::min(rows.end, parent->extent),
                extent);
}

int Split::ownerOf(int64_t index) const {
  if (rule == Blocks)
    return blockAt(*this, index);
  const Interval near = partsNear({index, index + 1});
  auto owner = static_cast<int>(near.begin);
  while (owner + 1 < near.end && intersection(owned(owner), {index, index + 1}).length() == 0)
    ++owner;
  return owner;
}

Interval Split::partsNear(Interval indices) const {
  if (indices.length() == 0 || parts == 1)
    return {0, indices.length() == 0 ? 0 : 1};
  switch (rule) {
  case Blocks: {
    const Interval reach = within(Wide{indices.begin} - ghost, Wide{indices.end} + ghost, kLargest);
    return {indices.begin < ghost ? 0 : blockAt(*this, reach.begin), blockAt(*this, reach.end - 1) + 1};
  }
  case Cover: {
    // A hull also spans the gaps of a long stride.
    const Wide gap = stride < 0 ? -Wide{stride} : stride;
    return parent->partsNear(preimageOf(indices, stride, low, Wide{high} + gap, parent->extent));
  }
  case Preimage:
    return parent->partsNear(imageOf(indices, stride, low, low, parent->extent));
  case Scale:
    return stride == 0 ? Interval{} : parent->partsNear({indices.begin / stride, (indices.end - 1) / stride + 1});
  default: {
    const Interval near = parent->partsNear({std::max<int64_t>(indices.begin - 1, 0), indices.end});
    return {indices.begin == 0 ? 0 : near.begin, indices.end >= extent ? parts : near.end};
  }
  }
}

bool Split::matches(const Split &other) const {
  if (this == &other)
    return true;
  if (gridAxes != other.gridAxes || extent != other.extent)
    return false;
  if (sameCuts(*this, other) && ghost == other.ghost)
    return true;
  if (rule != Blocks && rule == other.rule && stride == other.stride && low == other.low && high == other.high &&
      parent->matches(*other.parent))
    return true;
  for (int each = 0; each < parts; ++each) {
    if (!sameIndices(stored(each), other.stored(each)) || !sameIndices(owned(each), other.owned(each)))
      return false;
  }
  return true;
}

bool Split::ownsAllOf(const Split &other) const {
  const bool isUnshifted = other.rule == Cover && other.stride == 1 && other.low == 0 && other.high == 0;
  if (const Split &index = isUnshifted ? *other.parent : other; sameCuts(*this, index) && index.ghost == 0)
    return true;
  if ((gridAxes & ~other.gridAxes) != 0)
    return false;
  const Grid &grid = ranks->grid();
  for (int each = 0; each < other.parts; ++each) {
    const Interval needed = other.stored(each);
    if (intersection(needed, owned(grid.partOf(grid.member(other.gridAxes, each), gridAxes))).length() <
        needed.length())
      return false;
  }
  return true;
}

bool Split::hasGhosts() const { return gridAxes != 0 && (rule == Fence || ghost > 0); }

void Split::describe(std::vector<int64_t> &words) const {
  words.insert(words.end(), {static_cast<int64_t>(rule), gridAxes, extent});
  if (rule == Blocks) {
    words.insert(words.end(), {reinterpret_cast<int64_t>(bounds), base, ghost});
    return;
  }
  words.insert(words.end(), {stride, low, high});
  if (gridAxes != 0)
    parent->describe(words);
}

Split &Split::locate() {
  if (gridAxes != 0) {
    parts = ranks->grid().parts(gridAxes);
    part = ranks->grid().ownPart(gridAxes);
  }
  const Interval held = stored(part), own = owned(part);
  origin = held.begin;
  length = held.length();
  ownBegin = own.begin;
  ownEnd = own.end;
  return *this;
}

GridAxes sdlc_rt_grid_axes(Context *context, int64_t axisClass) {
  return context->ranks->gridAxesOf(static_cast<int>(axisClass));
}

int64_t sdlc_rt_blocks(Context *context, GridAxes axes) { return context->ranks->grid().parts(axes); }

void sdlc_rt_divide(Context *context, Split *result, int64_t axisClass, int64_t extent, int64_t base, int64_t ghost) {
  *result = context->ranks->divide(static_cast<int>(axisClass), extent, base, ghost);
}

void sdlc_rt_cover(Split *result, const Split *source, const Split *index, int64_t stride, int64_t low, int64_t high) {
  if (source->gridAxes == 0) {
    *result = *source;
    return;
  }
  Split cover = derived(Cover, stride == 0 ? *source : *index, source->extent);
  cover.gridAxes = stride == 0 ? 0 : index->gridAxes;
  cover.stride = stride;
  cover.low = low;
  cover.high = high;
  if (cover.gridAxes == 0) {
    // The same interval everywhere, which then needs no parent to describe it.
    const Interval hull = cover.stored(0);
    cover.stride = 0;
    cover.low = hull.begin;
    cover.high = hull.end - 1;
  }
  *result = source->ownsAllOf(cover.locate()) ? *source : cover;
}

void sdlc_rt_preimage(Split *result, const Split *target, int64_t stride, int64_t offset, int64_t extent) {
  Split split = derived(Preimage, *target, extent);
  split.stride = stride;
  split.low = offset;
  *result = target->gridAxes == 0 ? whole(target->ranks, extent) : split.locate();
}

void sdlc_rt_scale(Split *result, const Split *split, int64_t factor) {
  int64_t extent = 0;
  if (factor < 0 || __builtin_mul_overflow(split->extent, factor, &extent))
    extent = factor = 0;
  Split product = derived(Scale, *split, extent);
  product.stride = factor;
  *result = split->gridAxes == 0 ? whole(split->ranks, extent) : product.locate();
}

void sdlc_rt_fence(Split *result, const Split *rows) {
  const int64_t extent = rows->extent == kLargest ? 0 : rows->extent + 1;
  *result = rows->gridAxes == 0 ? whole(rows->ranks, extent) : derived(Fence, *rows, extent).locate();
}

} // namespace sdlc::rt
