// Sending each of many items to the rank that it belongs to, and getting answers back.
#pragma once

#include "runtime/distributed/routines/blocks.h"

namespace sdlc::rt {

/// Sends each peer one run of `outgoing`, and receives one from each into `arriving`. Runs count items, and this rank's
/// own stay where they are.
void exchangeRuns(Group &group, int64_t itemBytes, void *outgoing, std::span<const Interval> sent, void *arriving,
                  std::span<const Interval> received);

/// Where the items of a deal lie. They travel in rounds, so that those in transit take little memory.
class DealPlan {
public:
  int64_t arrivals() const { return senders.total(); }

  Cuts senders; ///< Of the arrivals.

protected:
  struct Round {
    Interval items;
    /// For each thread's share of the items, where it starts in each peer's run.
    std::vector<std::vector<int64_t>> starts;
    /// For each peer, its run among this round's outgoing items, and among all arrivals.
    std::vector<Interval> sent, received;
  };

  DealPlan(Group &group, int64_t count, Team *team);
  /// A collective, for when `starts` holds how many items each share has for each peer.
  void announce();
  /// The first round is the longest.
  int64_t mostInRound() const { return rounds[0].items.length(); }

  Group &group;
  Team *team;
  std::vector<Round> rounds;
};

/// Sends item i of `count` to the rank `ownerOf(i)`. Items arrive in the order of their senders, and then of i.
template <class OwnerOf> class Deal : public DealPlan {
public:
  Deal(Group &group, int64_t count, OwnerOf ownerOf, Team *team) : DealPlan(group, count, team), ownerOf(ownerOf) {
    for (Round &round : rounds)
      forShares(round, [&](int share, Interval items, OwnerOf owner) {
        // Two tallies in turn, so that a run of one owner is not one chain of dependent additions.
        std::vector<int64_t> tallies(2 * group.size);
        for (int64_t i = items.begin; i < items.end; ++i)
          ++tallies[2 * owner(i) + (i & 1)];
        for (int peer = 0; peer < group.size; ++peer)
          round.starts[share][peer] = tallies[2 * peer] + tallies[2 * peer + 1];
      });
    announce();
  }

  /// Returns the items that arrive. Each run of ascending positions gets its own copy of `itemAt`.
  template <class ItemAt> auto send(ItemAt itemAt) const {
    using T = decltype(itemAt(int64_t{}));
    const Scratch<T> outgoing(mostInRound());
    Scratch<T> arrived(arrivals());
    for (const Round &round : rounds) {
      forPlaces(round, outgoing.data(), arrived.data(), [itemAt](int64_t i, T &place) mutable { place = itemAt(i); });
      exchangeRuns(group, sizeof(T), outgoing.data(), round.sent, arrived.data(), round.received);
    }
    return arrived;
  }

  /// Takes an answer for each arrival, and calls `take(i, answer)` on the rank that sent item i.
  template <class T, class Take> void reply(T *answers, Take take) const {
    const Scratch<T> returned(mostInRound());
    for (const Round &round : rounds) {
      exchangeRuns(group, sizeof(T), answers, round.received, returned.data(), round.sent);
      forPlaces(round, returned.data(), answers, take);
    }
  }

private:
  template <class Function> void forShares(const Round &round, Function function) const {
    forParts(team, static_cast<int>(round.starts.size()), round.items.length(),
             [&](int share, int64_t begin, int64_t end) {
               function(share, Interval{round.items.begin + begin, round.items.begin + end}, ownerOf);
             });
  }

  /// Items that stay on this rank have their places among the arrivals, so they are copied only once.
  template <class T, class Visit>
  void forPlaces(const Round &round, T *leaving, T *arrived, const Visit &visitor) const {
    forShares(round, [&](int share, Interval items, OwnerOf owner) {
      std::vector<T *> cursors;
      for (int peer = 0; peer < group.size; ++peer)
        cursors.push_back(round.starts[share][peer] + (peer == group.rank ? arrived + round.received[peer].begin
                                                                          : leaving + round.sent[peer].begin));
      Visit visit = visitor;
      for (int64_t i = items.begin; i < items.end; ++i)
        visit(i, *cursors[owner(i)]++);
    });
  }

  OwnerOf ownerOf;
};

/// Replaces each index by that element of a split array, of which `own` is this rank's block.
void lookUp(Group &group, const Cuts &cuts, const int64_t *own, std::span<int64_t> indices, Team *team);

} // namespace sdlc::rt
