#include "runtime/distributed/sparse/ring_exchange.h"

#include "runtime/schedule/tiles.h"

#include <cstring>
#include <utility>

namespace sdlc::rt::sparse {

void RingExchange::Peer::add(int64_t place, int64_t ring) {
  if (runs.empty() || runs.back().ring != ring || runs.back().first + runs.back().length != place)
    runs.push_back({static_cast<int32_t>(place), 0, static_cast<int32_t>(ring)});
  ++runs.back().length;
}

void RingExchange::addRing(const Halo &halo, std::span<const int32_t> places) {
  const int64_t ring = std::ssize(ends), start = ends.back();
  for (const Halo::Stretch &stretch : halo.sends) {
    Peer &peer = receivers[stretch.peer];
    for (int64_t at = stretch.begin; at < stretch.end; ++at)
      peer.add(places.empty() ? halo.sent[at] : places[halo.sent[at]], ring);
  }
  for (const Halo::Stretch &stretch : halo.receives) {
    Peer &peer = senders[stretch.peer];
    for (int64_t at = stretch.begin; at < stretch.end; ++at)
      peer.add(start + at, ring);
  }
  ends.push_back(start + halo.receivedCount());
}

void RingExchange::list(Buffer *vector, int64_t elementBytes) {
  if (std::ranges::find(listed, vector, &Listed::buffer) == listed.end())
    listed.push_back({vector, elementBytes});
}

/// Calls `visit(elements, bytes)` in the order of a message.
template <class Visit> void RingExchange::forRuns(const Peer &peer, int64_t rings, const Visit &visit) const {
  for (const auto [buffer, elementBytes] : listed)
    for (auto run = peer.runs.begin(); run != peer.runs.end() && run->ring <= rings; ++run)
      visit(static_cast<char *>(buffer->data) + run->first * elementBytes, run->length * elementBytes);
}

void RingExchange::fill(Group &group, int64_t rings) {
  int64_t total = 0;
  const auto measure = [&](const std::map<int, Peer> &peers, std::vector<Message> &messages) {
    messages.clear();
    for (const auto &[rank, peer] : peers) {
      Message &message = messages.emplace_back(Message{rank, nullptr, 0});
      forRuns(peer, rings, [&](const char *, int64_t bytes) { message.bytes += bytes; });
      total += message.bytes;
    }
  };
  measure(receivers, sends);
  measure(senders, receives);
  reserve(packed, total);
  char *next = packed.data<char>();
  for (auto message = sends.begin(); const auto &[rank, peer] : receivers) {
    message++->data = next;
    forRuns(peer, rings, [&](const char *elements, int64_t bytes) { next = std::copy_n(elements, bytes, next); });
  }
  const char *arrived = next;
  for (Message &message : receives)
    message.data = std::exchange(next, next + message.bytes);
  group.start(sends, receives)->wait();
  for (const auto &[rank, peer] : senders)
    forRuns(peer, rings, [&](char *elements, int64_t bytes) {
      std::memcpy(elements, std::exchange(arrived, arrived + bytes), bytes);
    });
  clearList();
}

} // namespace sdlc::rt::sparse
