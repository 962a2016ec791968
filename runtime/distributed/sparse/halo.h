#pragma once

#include "runtime/distributed/sparse/outbox.h"

namespace sdlc::rt::sparse {

/// Returns the ghosts, which are the distinct indices outside `own`, in ascending order. Renumbers the indices from 0:
/// first those of `own`, then the ghosts.
std::vector<int32_t> numberGhosts(std::span<int32_t> indices, Interval own = {});

/// Which elements of its block each rank sends to its neighbours. They arrive in the order of their indices.
class Halo {
public:
  /// A message's part of the list that is sent or received.
  struct Stretch {
    int peer;
    int64_t begin, end;
  };

  /// Each rank names the indices that it wants, in ascending order.
  static Halo fetching(const Split &split, std::span<const int32_t> wanted);
  /// Each rank names a receiver for every element that it has.
  static Halo sending(Group &group, std::span<const int32_t> receivers);

  int64_t receivedCount() const { return receives.empty() ? 0 : receives.back().end; }

  template <class T> static std::vector<Message> messagesOf(std::span<const Stretch> stretches, const T *list) {
    std::vector<Message> messages;
    for (const Stretch &stretch : stretches)
      messages.push_back(messageOf(stretch.peer, list + stretch.begin, stretch.end - stretch.begin));
    return messages;
  }

  template <class T> void pack(const T *block, T *list) const {
    for (const int32_t index : sent)
      *list++ = block[index];
  }

  template <class T> void fetch(Group &group, const T *block, T *received) const {
    const Memory list(std::ssize(sent) * static_cast<int64_t>(sizeof(T)));
    pack(block, list.data<T>());
    group.start(messagesOf(sends, list.data<T>()), messagesOf(receives, received))->wait();
  }

  /// The inverse of `fetch`, where each element is sent once.
  template <class T> void giveBack(Group &group, const T *received, T *block) const {
    const Memory list(std::ssize(sent) * static_cast<int64_t>(sizeof(T)));
    group.start(messagesOf(receives, received), messagesOf(sends, list.data<T>()))->wait();
    for (const T *next = list.data<T>(); const int32_t index : sent)
      block[index] = *next++;
  }

  std::vector<int32_t> sent; ///< Counted from the start of the block.
  std::vector<Stretch> sends, receives;
};

} // namespace sdlc::rt::sparse
