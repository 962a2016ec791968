#pragma once

#include "runtime/distributed/ranks.h"

#include <map>

namespace sdlc::rt::sparse {

/// The indices of an axis that this rank owns. A split without ghosts stores just those.
inline Interval blockOf(const Split &split) { return {split.origin, split.origin + split.length}; }
inline Group &groupOf(const Split &split) { return split.ranks->group(split.gridAxes); }
inline bool contains(Interval interval, int64_t index) { return index >= interval.begin && index < interval.end; }

template <size_t Count>
std::array<int64_t, Count> allreduced(Group &group, std::array<int64_t, Count> values, PlannedValue::Merge how) {
  const int64_t count = Count;
  group.allreduce({values.data(), &count, 1, Element::Int64}, how);
  return values;
}

inline int64_t totalOf(Group &group, int64_t own) { return allreduced<1>(group, {own}, PlannedValue::Merge::Add)[0]; }

template <class Item> std::span<Item> itemsOf(const Parcel &parcel) {
  return {parcel.contents.data<Item>(), parcel.bytes / sizeof(Item)};
}

template <class Item> Message messageOf(int peer, const Item *items, int64_t count) {
  return {peer, const_cast<Item *>(items), count * static_cast<int64_t>(sizeof(Item))};
}

/// Lists of items for the owners of indices, who do not know what to expect.
template <class Item> class Outbox {
public:
  explicit Outbox(const Split &split) : split(split) {}

  std::vector<Item> &toOwnerOf(int64_t index) {
    if (!contains(latestBlock, index)) {
      const int owner = split.ownerOf(index);
      latestBlock = split.owned(owner);
      latest = &lists[owner];
    }
    return *latest;
  }

  /// All ranks call it.
  std::vector<Parcel> deliver() const {
    std::vector<Message> messages;
    for (const auto &[peer, list] : lists)
      messages.push_back(messageOf(peer, list.data(), std::ssize(list)));
    return groupOf(split).deliver(messages);
  }

  std::map<int, std::vector<Item>> lists;

private:
  const Split &split;
  Interval latestBlock;
  std::vector<Item> *latest = nullptr;
};

} // namespace sdlc::rt::sparse
