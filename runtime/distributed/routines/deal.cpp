#include "runtime/distributed/routines/deal.h"

namespace sdlc::rt {

void exchangeRuns(Group &group, int64_t itemBytes, void *outgoing, std::span<const Interval> sent, void *arriving,
                  std::span<const Interval> received) {
  const auto messagesOf = [&](std::span<const Interval> runs, void *items) {
    std::vector<Message> messages;
    // Each rank starts with another peer, so that none gets all the first messages.
    for (int step = 1; step < group.size; ++step)
      if (const int peer = (group.rank + step) % group.size; runs[peer].length() > 0)
        messages.push_back(
            {peer, static_cast<char *>(items) + runs[peer].begin * itemBytes, runs[peer].length() * itemBytes});
    return messages;
  };
  const std::vector<Message> sends = messagesOf(sent, outgoing), receives = messagesOf(received, arriving);
  if (!sends.empty() || !receives.empty())
    group.start(sends, receives)->wait();
}

DealPlan::DealPlan(const Call &call, int64_t count) : group(call.group), team(call.team), traffic(call.ranks.traffic) {
  constexpr int64_t kMostRounds = 64;
  // A round fits the cache, unless its messages would be short.
  const int64_t usual = std::max(threadsFor(team, count) * int64_t{1 << 16}, group.size * int64_t{4096});
  const int64_t length = std::max(byGrain(usual, 64), count / kMostRounds + 1);
  for (int64_t begin = 0; begin == 0 || begin < count; begin += length) {
    Round &round = rounds.emplace_back(Round{{begin, std::min(count, begin + length)}});
    round.starts.assign(threadsFor(team, round.items.length()), std::vector<int64_t>(group.size));
  }
}

void DealPlan::announce() {
  const int64_t ownRounds = std::ssize(rounds);
  std::vector<int64_t> counts(group.size * ownRounds);
  std::vector<Message> sends;
  for (int peer = 0; peer < group.size; ++peer) {
    const std::span ofPeer(&counts[peer * ownRounds], ownRounds);
    for (int64_t k = 0; k < ownRounds; ++k) {
      for (std::vector<int64_t> &share : rounds[k].starts)
        ofPeer[k] += std::exchange(share[peer], ofPeer[k]);
      const int64_t begin = peer == 0 ? 0 : rounds[k].sent.back().end;
      rounds[k].sent.push_back({begin, begin + ofPeer[k]});
      rounds[k].received.emplace_back();
    }
    if (std::ranges::max(ofPeer) > 0)
      sends.push_back({peer, ofPeer.data(), static_cast<int64_t>(ofPeer.size_bytes())});
  }
  // A sender may have more rounds than this rank, which then only receives in the last ones.
  const Round idle{
      {}, {std::vector<int64_t>(group.size)}, std::vector<Interval>(group.size), std::vector<Interval>(group.size)};
  std::vector<int64_t> lengths(group.size);
  int64_t next = 0;
  for (const Parcel &parcel : group.deliver(sends)) {
    const std::span arriving(parcel.contents.data<int64_t>(), parcel.bytes / sizeof(int64_t));
    rounds.resize(std::max(rounds.size(), arriving.size()), idle);
    for (size_t k = 0; k < arriving.size(); ++k) {
      rounds[k].received[parcel.peer] = {next, next + arriving[k]};
      next += arriving[k];
      lengths[parcel.peer] += arriving[k];
    }
  }
  senders = Cuts::ofLengths(lengths);
}

} // namespace sdlc::rt
