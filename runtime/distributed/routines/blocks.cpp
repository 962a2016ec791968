#include "runtime/distributed/routines/blocks.h"

#include <numeric>

namespace sdlc::rt {

Cuts::Cuts(const Group &group, const Block &block) : bounds(group.size + 1) {
  for (int part = 0; part < group.size; ++part)
    bounds[part + 1] = bounds[part] + block.split->owned(part).length();
}

Cuts Cuts::ofLengths(std::span<const int64_t> lengths) {
  Cuts cuts;
  cuts.bounds.resize(lengths.size() + 1);
  std::partial_sum(lengths.begin(), lengths.end(), cuts.bounds.begin() + 1);
  return cuts;
}

Cuts Cuts::even(const Group &group, int64_t extent) {
  Cuts cuts;
  for (int part = 0; part <= group.size; ++part)
    cuts.bounds.push_back(extent / group.size * part + extent % group.size * part / group.size);
  return cuts;
}

Rows roomFor(const Block &block, Interval rows) {
  if (intersection(rows, block.own) == rows && rows.length() > 0)
    return {block.as<char>() + (rows.begin - block.own.begin) * block.rowBytes(), {}, true};
  Memory storage(rows.length() * block.rowBytes());
  return {storage.data(), std::move(storage)};
}

Rows fetchRows(Group &group, const Block &block, Interval wanted) {
  Rows rows = roomFor(block, wanted);
  redistribute(group, block.rowBytes(), block.data, {block.own}, rows.data, {rows.inBlock ? Interval{} : wanted});
  return rows;
}

void storeRoom(Group &group, Rows room, Interval rows, const Block &result) {
  storeRows(group, room.data, room.inBlock ? Interval{} : rows, result);
}

void storeRows(Group &group, const void *computed, Interval rows, const Block &result) {
  redistribute(group, result.rowBytes(), computed, {rows}, result.data, {result.own});
}

void shareParts(Group &group, void *all, const Cuts &cuts, int64_t itemBytes) {
  std::vector<int64_t> bounds = cuts.bounds;
  for (int64_t &bound : bounds)
    bound *= itemBytes;
  group.allgather(all, bounds);
}

Memory gatherRows(Group &group, const Block &block) {
  const int64_t bytes = block.rowBytes();
  Memory whole(block.wholeBytes());
  std::copy_n(block.as<char>(), block.own.length() * bytes, whole.data<char>() + block.own.begin * bytes);
  shareParts(group, whole.data(), Cuts(group, block), bytes);
  return whole;
}

void keepOwnRows(const void *whole, const Block &result) {
  const int64_t bytes = result.rowBytes();
  std::copy_n(static_cast<const char *>(whole) + result.own.begin * bytes, result.own.length() * bytes,
              result.as<char>());
}

void sendAndReceive(Group &group, Message send, Message receive) {
  const auto ifAny = [&](const Message &message) {
    return std::span(&message, message.bytes > 0 && message.peer >= 0 && message.peer < group.size ? 1 : 0);
  };
  if (!ifAny(send).empty() || !ifAny(receive).empty())
    group.start(ifAny(send), ifAny(receive))->wait();
}

} // namespace sdlc::rt
