#include "runtime/distributed/api/holding.h"

#include "runtime/api/tensor.h"
#include "runtime/distributed/api/dense_blocks.h"

#include <cmath>
#include <map>
#include <set>

namespace sdlc::rt::api {
namespace {

/// Blocks are cut afresh if the largest has more than this many times an even share.
constexpr double kTolerableImbalance = 1.5;

std::vector<int64_t> wordsOf(const Box &box) {
  std::vector<int64_t> words;
  for (const Interval &interval : box)
    words.insert(words.end(), {interval.begin, interval.end});
  return words;
}

/// Adds a box's signed corners inside the array. Their prefix sums along all axes are 1 in the box and 0 elsewhere.
void addCorners(std::map<std::vector<int64_t>, int> &corners, const Box &box, std::span<const int64_t> shape,
                std::vector<int64_t> &corner, int sign) {
  const size_t axis = corner.size();
  if (axis == box.size()) {
    corners[corner] += sign;
    return;
  }
  corner.push_back(box[axis].begin);
  addCorners(corners, box, shape, corner, sign);
  corner.back() = box[axis].end;
  if (box[axis].end < shape[axis])
    addCorners(corners, box, shape, corner, -sign);
  corner.pop_back();
}

bool contains(const Box &box, std::span<const int64_t> index) {
  return std::ranges::equal(box, index,
                            [](Interval interval, int64_t i) { return interval.begin <= i && i < interval.end; });
}

} // namespace

Holding::Holding(const sdlc_parameter &parameter, std::vector<int64_t> wholeShape, std::vector<Share> ranksShares)
    : shape(std::move(wholeShape)), shares(std::move(ranksShares)) {
  std::map<std::vector<int64_t>, int> holders;
  for (int rank = 0; rank < std::ssize(shares); ++rank) {
    if (isEmpty(shares[rank].box))
      continue;
    const auto [holder, isNew] = holders.emplace(wordsOf(shares[rank].box), rank);
    if (isNew)
      distinct.push_back(rank);
    else if (const int other = holder->second; shares[other].entries != shares[rank].entries)
      refuse("ranks {} and {} hold the same rows of {}, but with {} and {} entries; if they are different rows, make "
             "the handles with sdlc_mpi_sparse_create",
             other, rank, parameter.name, shares[other].entries, shares[rank].entries);
  }
  checkTiling(parameter.name);
}

// The blocks tile the array if their corners sum to the array's one corner. Otherwise the first that is left over is
// an element with too few or too many holders.
void Holding::checkTiling(const char *name) const {
  const size_t axes = shares[0].box.size();
  if (std::ranges::count(std::span(shape).first(axes), 0) > 0)
    return;
  std::map<std::vector<int64_t>, int> corners{{std::vector<int64_t>(axes), -1}};
  std::vector<int64_t> corner;
  for (int rank : distinct)
    addCorners(corners, shares[rank].box, shape, corner, 1);
  for (const auto &[index, excess] : corners) {
    if (excess == 0)
      continue;
    const std::string what =
        axes < shape.size() ? fmt::format("row {} of {}", index[0], name) : name + shapeText(index);
    if (excess < 0)
      refuse("no rank holds {}; the blocks must cover the whole shape {}", what, shapeText(shape));
    std::vector<int> holders;
    for (int rank : distinct)
      if (contains(shares[rank].box, index))
        holders.push_back(rank);
    refuse("ranks {} and {} both hold {}; two blocks must be the same or disjoint", holders[0], holders[1], what);
  }
}

InputSize Holding::size() const {
  InputSize size{.extents = shape, .heldBlocks = std::vector<int>(shape.size(), 1)};
  for (size_t axis = 0; axis < shares[0].box.size(); ++axis) {
    std::set<int64_t> begins{0};
    for (int rank : distinct)
      begins.insert(shares[rank].box[axis].begin);
    size.heldBlocks[axis] = static_cast<int>(begins.size());
  }
  for (int rank : distinct)
    size.entries += shares[rank].entries;
  return size;
}

std::optional<std::vector<int64_t>> Holding::suitableBounds(const Arrangement &arrangement, int axis,
                                                            int axisClass) const {
  std::vector<const Share *> parts(arrangement.parts(axisClass));
  for (int rank = 0; rank < std::ssize(shares); ++rank) {
    if (isEmpty(shares[rank].box))
      continue;
    const Share *&part = parts[arrangement.partOf(rank, axisClass)];
    if (part != nullptr && part->box[axis] != shares[rank].box[axis])
      return std::nullopt;
    part = &shares[rank];
  }
  std::vector<int64_t> bounds{0};
  int64_t work = 0, most = 0;
  for (const Share *part : parts) {
    if (part != nullptr && part->box[axis].begin != bounds.back())
      return std::nullopt;
    bounds.push_back(part != nullptr ? part->box[axis].end : bounds.back());
    const int64_t own = part != nullptr ? part->box[axis].length() + part->entries : 0;
    work += own;
    most = std::max(most, own);
  }
  const double even = std::ceil(static_cast<double>(work) / static_cast<double>(parts.size()));
  if (bounds.back() != shape[axis] || static_cast<double>(most) > kTolerableImbalance * even)
    return std::nullopt;
  return bounds;
}

int64_t Holding::firstEntry(int rank) const {
  int64_t entries = 0;
  for (int other : distinct)
    entries += shares[other].box[0].begin < shares[rank].box[0].begin ? shares[other].entries : 0;
  return entries;
}

} // namespace sdlc::rt::api
