// Sending each of many items to the rank that it belongs to, and getting answers back.
#pragma once

#include "runtime/distributed/routines/blocks.h"

namespace sdlc::rt {

/// Where each peer's items lie among those that this rank sends, and among those that it receives.
struct AllToAll {
  /// A collective, in which the receivers learn the counts.
  static AllToAll announce(Group &group, const std::vector<int64_t> &counts);
  /// Moves all items but those that this rank sends itself.
  void run(Group &group, const void *outgoing, void *arriving, int64_t itemBytes) const;
  AllToAll reversed() const { return {received, sent}; }

  Cuts sent, received;
};

/// Sends item i of `count` to the rank `ownerOf(i)`. Items arrive in the order of their senders, and then of i.
template <class OwnerOf> class Deal {
public:
  Deal(Group &group, int64_t count, OwnerOf ownerOf, Team *team)
      : group(group), team(team), count(count), ownerOf(ownerOf), starts(threadsFor(team, count)) {
    forShares([&](int share, int64_t begin, int64_t end, OwnerOf owner) {
      // Two tallies in turn, so that a run of one owner is not one chain of dependent additions.
      std::vector<int64_t> tallies(2 * group.size);
      for (int64_t i = begin; i < end; ++i)
        ++tallies[2 * owner(i) + (i & 1)];
      for (int peer = 0; peer < group.size; ++peer)
        starts[share].push_back(tallies[2 * peer] + tallies[2 * peer + 1]);
    });
    std::vector<int64_t> counts(group.size);
    for (std::vector<int64_t> &share : starts)
      for (int peer = 0; peer < group.size; ++peer)
        counts[peer] += std::exchange(share[peer], counts[peer]);
    plan = AllToAll::announce(group, counts);
  }

  int64_t arrivals() const { return plan.received.total(); }

  /// Returns the items that arrive. Each thread calls its own copy of `itemAt`, with ascending positions.
  template <class ItemAt> auto send(ItemAt itemAt) const {
    using T = decltype(itemAt(int64_t{}));
    const Scratch<T> outgoing(count);
    Scratch<T> arrived(arrivals());
    forPlaces(outgoing.data(), arrived.data(), [itemAt](int64_t i, T &place) mutable { place = itemAt(i); });
    plan.run(group, outgoing.data(), arrived.data(), sizeof(T));
    return arrived;
  }

  /// Takes an answer for each arrival, and calls `take(i, answer)` on the rank that sent item i.
  template <class T, class Take> void reply(T *answers, Take take) const {
    const Scratch<T> returned(count);
    plan.reversed().run(group, answers, returned.data(), sizeof(T));
    forPlaces(returned.data(), answers, take);
  }

  AllToAll plan;

private:
  template <class Function> void forShares(Function function) const {
    forParts(team, static_cast<int>(starts.size()), count,
             [&](int share, int64_t begin, int64_t end) { function(share, begin, end, ownerOf); });
  }

  /// Items that stay on this rank have their places among the arrivals, so they are copied only once.
  template <class T, class Visit> void forPlaces(T *leaving, T *arrived, const Visit &visitor) const {
    forShares([&](int share, int64_t begin, int64_t end, OwnerOf owner) {
      std::vector<T *> cursors;
      for (int peer = 0; peer < group.size; ++peer)
        cursors.push_back(starts[share][peer] +
                          (peer == group.rank ? arrived + plan.received[peer].begin : leaving + plan.sent[peer].begin));
      Visit visit = visitor;
      for (int64_t i = begin; i < end; ++i)
        visit(i, *cursors[owner(i)]++);
    });
  }

  Group &group;
  Team *team;
  int64_t count;
  OwnerOf ownerOf;
  std::vector<std::vector<int64_t>> starts; ///< For each thread's share, where it starts in each peer's items.
};

/// Replaces each index by that element of a split array, of which `own` is this rank's block.
void lookUp(Group &group, const Cuts &cuts, const int64_t *own, std::span<int64_t> indices, Team *team);

} // namespace sdlc::rt
