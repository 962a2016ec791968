#include "runtime/distributed/routines/deal.h"

namespace sdlc::rt {

AllToAll AllToAll::announce(Group &group, const std::vector<int64_t> &counts) {
  std::vector<Message> sends;
  for (int peer = 0; peer < group.size; ++peer)
    if (peer != group.rank && counts[peer] > 0)
      sends.push_back({peer, const_cast<int64_t *>(&counts[peer]), sizeof(int64_t)});
  std::vector<int64_t> arriving(group.size);
  arriving[group.rank] = counts[group.rank];
  for (const Parcel &parcel : group.deliver(sends))
    arriving[parcel.peer] = *parcel.contents.data<int64_t>();
  return {Cuts::ofLengths(counts), Cuts::ofLengths(arriving)};
}

void AllToAll::run(Group &group, const void *outgoing, void *arriving, int64_t itemBytes) const {
  const auto messagesOf = [&](const Cuts &cuts, const void *items) {
    std::vector<Message> messages;
    // Each rank starts with another peer, so that none gets all the first messages.
    for (int step = 1; step < group.size; ++step)
      if (const int peer = (group.rank + step) % group.size; cuts[peer].length() > 0)
        messages.push_back({peer, static_cast<char *>(const_cast<void *>(items)) + cuts[peer].begin * itemBytes,
                            cuts[peer].length() * itemBytes});
    return messages;
  };
  const std::vector<Message> sends = messagesOf(sent, outgoing), receives = messagesOf(received, arriving);
  group.start(sends, receives)->wait();
}

void lookUp(Group &group, const Cuts &cuts, const int64_t *own, std::span<int64_t> indices, Team *team) {
  const Deal deal(group, std::ssize(indices), [&](int64_t i) { return cuts.ownerOf(indices[i]); }, team);
  const Scratch<int64_t> asked = deal.send([&](int64_t i) { return indices[i]; });
  forRanges(team, deal.arrivals(), deal.arrivals(), [&, origin = cuts[group.rank].begin](int64_t begin, int64_t end) {
    for (int64_t k = begin; k < end; ++k)
      asked[k] = own[asked[k] - origin];
  });
  deal.reply(asked.data(), [&](int64_t i, int64_t answer) { indices[i] = answer; });
}

} // namespace sdlc::rt
