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

Rows fetchRows(Group &group, const Block &block, Interval wanted) {
  const int64_t bytes = block.rowBytes();
  Rows rows{block.data};
  if (intersection(wanted, block.own) == wanted) {
    rows.data = block.as<char>() + (wanted.begin - block.own.begin) * bytes;
    wanted = {};
  } else {
    rows.storage = Memory(wanted.length() * bytes);
    rows.data = rows.storage.data();
  }
  redistribute(group, bytes, block.data, {block.own}, rows.storage.data(), {wanted});
  return rows;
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
