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

  DealPlan(const Call &call, int64_t count);
  /// A collective, for when `starts` holds how many items each share has for each peer.
  void announce();
  /// The first round is the longest.
  int64_t mostInRound() const { return rounds[0].items.length(); }

  Group &group;
  Team *team;
  Traffic &traffic;
  std::vector<Round> rounds;
};

/// Sends item i of `count` to the rank `ownerOf(i)`. Items arrive in the order of their senders, and then of i.
template <class OwnerOf> class Deal : public DealPlan {
public:
  Deal(const Call &call, int64_t count, OwnerOf ownerOf) : DealPlan(call, count), ownerOf(ownerOf) {
    for (Round &round : rounds)
      forShares(round, [&](int share, Interval items) {
        // Two tallies in turn, so that a run of one owner is not one chain of dependent additions.
        std::vector<int64_t> tallies(2 * group.size);
        forOwners(items, [&](int64_t i, int owner) { ++tallies[2 * owner + (i & 1)]; });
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
    const Traffic::Step step(traffic, Collective::AllToAll);
    for (const Round &round : rounds) {
      forPlaces(round, outgoing.data(), arrived.data(), [itemAt](int64_t i, T &place) mutable { place = itemAt(i); });
      exchangeRuns(group, sizeof(T), outgoing.data(), round.sent, arrived.data(), round.received);
    }
    return arrived;
  }

  /// Takes an answer for each arrival, and calls `take(i, answer)` on the rank that sent item i.
  template <class T, class Take> void reply(T *answers, Take take) const {
    const Scratch<T> returned(mostInRound());
    const Traffic::Step step(traffic, Collective::AllToAll);
    for (const Round &round : rounds) {
      exchangeRuns(group, sizeof(T), answers, round.received, returned.data(), round.sent);
      forPlaces(round, returned.data(), answers, take);
    }
  }

private:
  /// Finds a strip's owners first. A store whose address is slow to come would hold up the loads after it.
  template <class Function> void forOwners(Interval items, Function function) const {
    constexpr int64_t kStrip = 256;
    int owners[kStrip];
    for (int64_t first = items.begin; first < items.end; first += kStrip) {
      const int64_t count = std::min(kStrip, items.end - first);
      for (int64_t k = 0; k < count; ++k)
        owners[k] = static_cast<int>(ownerOf(first + k));
      for (int64_t k = 0; k < count; ++k)
        function(first + k, owners[k]);
    }
  }

  template <class Function> void forShares(const Round &round, Function function) const {
    forParts(team, static_cast<int>(round.starts.size()), round.items.length(),
             [&](int share, int64_t begin, int64_t end) {
               function(share, Interval{round.items.begin + begin, round.items.begin + end});
             });
  }

  /// Items that stay on this rank have their places among the arrivals, so they are copied only once.
  template <class T, class Visit>
  void forPlaces(const Round &round, T *leaving, T *arrived, const Visit &visitor) const {
    forShares(round, [&](int share, Interval items) {
      std::vector<T *> cursors;
      for (int peer = 0; peer < group.size; ++peer)
        cursors.push_back(round.starts[share][peer] + (peer == group.rank ? arrived + round.received[peer].begin
                                                                          : leaving + round.sent[peer].begin));
      Visit visit = visitor;
      forOwners(items, [&](int64_t i, int owner) { visit(i, *cursors[owner]++); });
    });
  }

  OwnerOf ownerOf;
};

/// Replaces each index by `valueAt(index)`, which is called on the rank `ownerOf(index)`.
template <class OwnerOf, class ValueAt>
void lookUp(const Call &call, std::span<int64_t> indices, OwnerOf ownerOf, ValueAt valueAt) {
  const Deal deal(call, std::ssize(indices), [=](int64_t i) { return ownerOf(indices[i]); });
  const Scratch<int64_t> asked = deal.send([=](int64_t i) { return indices[i]; });
  forRanges(call.team, deal.arrivals(), deal.arrivals(),
            [&](int64_t begin, int64_t end) { std::transform(&asked[begin], &asked[end], &asked[begin], valueAt); });
  deal.reply(asked.data(), [=](int64_t i, int64_t answer) { indices[i] = answer; });
}

} // namespace sdlc::rt
