// Moving runs of rows of split arrays. Every function that takes a group is a collective.
#pragma once

#include "runtime/distributed/routines/call.h"

namespace sdlc::rt {

using Merge = PlannedValue::Merge;

/// How many of these ascending elements satisfy `before`, found without a branch to guess.
template <class T, class Before> int64_t countLeading(const T *elements, int64_t count, Before before) {
  if (count == 0)
    return 0;
  const T *low = elements;
  for (; count > 1; count -= count / 2)
    low = __builtin_unpredictable(before(low[count / 2])) ? low + count / 2 : low;
  return low - elements + before(*low);
}

/// Consecutive intervals from 0, one for each rank of a group.
struct Cuts {
  Cuts() = default;
  Cuts(const Group &group, const Block &block);
  static Cuts ofLengths(std::span<const int64_t> lengths);
  static Cuts even(const Group &group, int64_t extent);

  Interval operator[](int part) const { return {bounds[part], bounds[part + 1]}; }
  int64_t total() const { return bounds.back(); }
  int ownerOf(int64_t index) const {
    return static_cast<int>(
        countLeading(bounds.data() + 1, std::ssize(bounds) - 2, [=](int64_t bound) { return bound <= index; }));
  }
  /// Calls `function(part, piece)` for each nonempty piece into which these cut a range.
  template <class Function> void forPieces(Interval range, Function function) const {
    while (range.begin < range.end) {
      const int part = ownerOf(range.begin);
      const int64_t end = std::min(range.end, bounds[part + 1]);
      function(part, Interval{std::exchange(range.begin, end), end});
    }
  }

  std::vector<int64_t> bounds;
};

/// A run of rows: in this rank's block if it lies within that, and otherwise in memory of its own.
struct Rows {
  template <class T> T *as() const { return static_cast<T *>(data); }
  void *data;
  Memory storage;
  bool inBlock = false;
};

Rows fetchRows(Group &group, const Block &block, Interval wanted);
/// Copies runs that the ranks have computed, which are disjoint, into a result. Its other rows stay as they are.
void storeRows(Group &group, const void *computed, Interval rows, const Block &result);
/// A place in which to compute a run, for `storeRoom`.
Rows roomFor(const Block &block, Interval rows);
void storeRoom(Group &group, Rows room, Interval rows, const Block &result);
Memory gatherRows(Group &group, const Block &block);
void keepOwnRows(const void *whole, const Block &result);
/// Fills each part of `all` from the rank that has it in place.
void shareParts(Group &group, void *all, const Cuts &cuts, int64_t itemBytes);

/// A send and a receive, of which those with a peer outside the group or with no bytes are left out.
void sendAndReceive(Group &group, Message send, Message receive);
inline void sendTo(Group &group, Message message) { sendAndReceive(group, message, {}); }
inline void receiveFrom(Group &group, Message message) { sendAndReceive(group, {}, message); }

template <class T> void allreduce(Group &group, T *values, int64_t count, Merge how) {
  group.allreduce(vectorOf(values, count).view(), how);
}
template <class T> T allreduced(Group &group, T value, Merge how) {
  allreduce(group, &value, 1, how);
  return value;
}

} // namespace sdlc::rt
