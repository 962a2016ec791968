#include "runtime/distributed/files/result.h"

#include "runtime/formats/csr.h"
#include "runtime/formats/elements.h"

#include <set>

namespace sdlc::files {

Array Sequence::gather(rt::Group &group, int64_t round) const {
  const int64_t bytes = formats::bytesOf(dtype);
  const int64_t begin = startOf(round, group.rank), end = startOf(round, group.rank + 1);
  Storage scratch, arrived, piece;
  std::vector<rt::Message> sends, receives;
  group.together([&] {
    const auto ownBefore = [&](int rank) { return windows[group.rank].countBefore(startOf(round, rank)); };
    const int64_t first = ownBefore(0), last = ownBefore(group.size);
    auto *own = static_cast<char *>(const_cast<void *>(first < last ? elements(first, last, scratch) : nullptr));
    arrived = Storage((end - begin) * bytes);
    piece = Storage((end - begin) * bytes);
    char *next = arrived.data();
    for (int rank = 0; rank < group.size; ++rank) {
      if (const int64_t count = ownBefore(rank + 1) - ownBefore(rank); count > 0)
        sends.push_back({rank, own + (ownBefore(rank) - first) * bytes, count * bytes});
      if (const int64_t count = windows[rank].countBefore(end) - windows[rank].countBefore(begin); count > 0)
        receives.push_back({rank, std::exchange(next, next + count * bytes), count * bytes});
    }
  });
  group.start(sends, receives)->wait();
  for (const rt::Message &message : receives) {
    const Window &window = windows[message.peer];
    const int64_t first = window.countBefore(begin);
    window.forEachRun(first, window.countBefore(end), [&](int64_t element, int64_t position, int64_t count) {
      std::memcpy(piece.data() + (position - begin) * bytes,
                  static_cast<const char *>(message.data) + (element - first) * bytes, count * bytes);
    });
  }
  return formats::denseArray(dtype, {end - begin}, std::move(piece));
}

Result::Result(rt::Group &group, const Block &block)
    : outline{block.array.dtype, block.shape}, block(block), rank(group.rank) {
  const Array &array = block.array;
  boxes =
      allgather(group, array.isSparse() ? Box{{block.origin[0]}, {array.shape[0]}} : Box{block.origin, array.shape});
  // Of the ranks that hold a block, the first writes it.
  std::set<Box> seen;
  for (Box &box : boxes)
    if (!seen.insert(box).second)
      box = {{0}, {0}};
  if (!array.isSparse())
    return;

  const std::vector<int64_t> counts = group.allgather(array.size());
  std::map<int64_t, int> rankByRow;
  for (int other = 0; other < group.size; ++other)
    if (boxes[other].shape[0] > 0)
      rankByRow[boxes[other].origin[0]] = other;
  entries.assign(group.size, {{0}, {0}});
  int64_t total = 0;
  for (const auto &[row, other] : rankByRow)
    entries[other] = {{std::exchange(total, total + counts[other])}, {counts[other]}};
  outline.entries = total;
  // The last offset follows the last row's.
  if (rankByRow.empty())
    boxes[0] = {{0}, {1}};
  else
    ++boxes[rankByRow.rbegin()->second].shape[0];
}

Sequence Result::sequenceOf(Dtype dtype, const std::vector<int64_t> &shape, std::span<const Box> parts) const {
  Sequence sequence{dtype, formats::countOf(shape)};
  for (const Box &box : parts)
    sequence.windows.push_back(formats::countOf(box.shape) > 0 ? Window(shape, box) : Window({0}, {{0}, {0}}));
  return sequence;
}

Sequence Result::part(formats::Part part) const {
  const formats::Outline whole = outline[part];
  const bool offsets = part == formats::Part::Offsets;
  Sequence sequence = sequenceOf(whole.dtype, whole.shape, outline.entries && !offsets ? entries : boxes);
  const void *data = formats::dataOf(block.array, part);
  const int64_t bytes = formats::bytesOf(whole.dtype), firstEntry = offsets ? entries[rank].origin[0] : 0;
  sequence.elements = [=](int64_t begin, int64_t end, Storage &scratch) -> const void * {
    if (firstEntry == 0)
      return static_cast<const char *>(data) + begin * bytes;
    scratch = Storage(8 * (end - begin));
    for (int64_t k = begin; k < end; ++k)
      scratch.data<int64_t>()[k - begin] = firstEntry + static_cast<const int64_t *>(data)[k];
    return scratch.data();
  };
  return sequence;
}

Sequence Result::valuesByColumns() const {
  if (outline.shape.size() < 2)
    return part(formats::Part::Values);
  std::vector<Box> reversed;
  for (const Box &box : boxes)
    reversed.push_back(box.reversed());
  Sequence sequence = sequenceOf(outline.dtype, {outline.shape[1], outline.shape[0]}, reversed);
  sequence.elements = [&array = block.array](int64_t begin, int64_t end, Storage &scratch) -> const void * {
    scratch = Storage(formats::bytesOf(array.dtype) * (end - begin));
    formats::withType(array.dtype, [&, rows = array.shape[0], columns = array.shape[1]]<class T>(T) {
      for (int64_t k = begin; k < end; ++k)
        scratch.data<T>()[k - begin] = static_cast<const T *>(array.values)[k % rows * columns + k / rows];
    });
    return scratch.data();
  };
  return sequence;
}

Sequence Result::rowsOfEntries() const {
  Sequence sequence = sequenceOf(Dtype::Int32, {*outline.entries}, entries);
  sequence.elements = [&block = block](int64_t begin, int64_t end, Storage &scratch) -> const void * {
    scratch = Storage(4 * (end - begin));
    for (int64_t k = begin, row = formats::rowOfEntry(block.array, begin); k < end; ++k) {
      while (block.array.offsets[row + 1] <= k)
        ++row;
      scratch.data<int32_t>()[k - begin] = static_cast<int32_t>(block.origin[0] + row);
    }
    return scratch.data();
  };
  return sequence;
}

} // namespace sdlc::files
