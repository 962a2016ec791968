#include "runtime/distributed/shuffle.h"

#include "runtime/distributed/mpi_group.h"

#include <numeric>
#include <utility>

namespace sdlc::rt {
namespace {

/// A message is cut only into slabs of at least this size, for which latency hardly matters.
constexpr int64_t kLeastSlabBytes = 128 << 10;
constexpr int64_t kMostRounds = 16;
/// What a collective packs at a time.
constexpr int64_t kPackedBytes = int64_t{8} << 20;

} // namespace

Shuffle::Shuffle(std::span<const Piece> sends, const Box &from, std::span<const Piece> receives, const Box &to,
                 int64_t elementBytes) {
  const auto add = [&](const Piece &piece, bool isSent) {
    const auto slabs =
        static_cast<int>(std::clamp<int64_t>(volumeOf(piece.box) * elementBytes / kLeastSlabBytes, 1, kMostRounds));
    rounds.resize(std::max<size_t>(rounds.size(), slabs));
    for (int number = 0; number < slabs; ++number) {
      const Box slab = slabOf(piece.box, number, slabs);
      BoxCopy copy(slab, isSent ? from : slab, isSent ? slab : to, elementBytes);
      Round &round = rounds[number];
      round.packedBytes += copy.isOneRun() ? 0 : copy.bytes;
      (isSent ? round.sends : round.receives).push_back({piece.peer, std::move(copy)});
    }
  };
  for (const Piece &piece : sends)
    add(piece, true);
  for (const Piece &piece : receives)
    add(piece, false);
}

void Shuffle::run(Group &group, BufferPool &pool, const void *from, void *to) const {
  if (rounds.empty())
    return;
  Buffer *packed = pool.acquire(std::ranges::max_element(rounds, {}, &Round::packedBytes)->packedBytes);
  std::vector<Message> sends, receives;
  for (const Round &round : rounds) {
    char *next = static_cast<char *>(packed->data);
    const auto messageOf = [&](const Leg &leg, const void *array, int64_t offset) {
      char *data = leg.copy.isOneRun() ? static_cast<char *>(const_cast<void *>(array)) + offset
                                       : std::exchange(next, next + leg.copy.bytes);
      return Message{leg.peer, data, leg.copy.bytes};
    };
    sends.clear();
    receives.clear();
    for (const Leg &leg : round.sends) {
      sends.push_back(messageOf(leg, from, leg.copy.fromOffset));
      if (!leg.copy.isOneRun())
        leg.copy(from, sends.back().data);
    }
    for (const Leg &leg : round.receives)
      receives.push_back(messageOf(leg, to, leg.copy.toOffset));
    group.start(sends, receives)->wait();
    for (size_t k = 0; k < receives.size(); ++k) {
      if (!round.receives[k].copy.isOneRun())
        round.receives[k].copy(receives[k].data, to);
    }
  }
  pool.release(packed);
}

int64_t Shuffle::messageCount() const {
  return std::accumulate(rounds.begin(), rounds.end(), int64_t{0}, [](int64_t sum, const Round &round) {
    return sum + std::ssize(round.sends) + std::ssize(round.receives);
  });
}

Shares::Shares(const MpiGroup &group, Box whole, std::vector<Piece> shares, int64_t elementBytes)
    : whole(std::move(whole)), shares(std::move(shares)), elementBytes(elementBytes) {
  int64_t bytes = 0, start = 0;
  bool liesInOrder = true;
  for (const Piece &share : this->shares) {
    const BoxCopy copy(share.box, this->whole, share.box, elementBytes);
    start = bytes == 0 ? copy.fromOffset : start;
    liesInOrder &= copy.isOneRun() && copy.fromOffset == start + bytes;
    bytes += copy.bytes;
  }
  if (liesInOrder)
    run = {start, start + bytes};
  rounds = static_cast<int>(bytes / std::min(kPackedBytes, group.largestCall()) + 1);
}

std::vector<int64_t> Shares::packedBounds(int ranks, int round) const {
  std::vector<int64_t> bounds(ranks + 1);
  for (const Piece &share : shares)
    bounds[share.peer + 1] =
        volumeOf(round == kAllRounds ? share.box : slabOf(share.box, round, rounds)) * elementBytes;
  std::partial_sum(bounds.begin(), bounds.end(), bounds.begin());
  return bounds;
}

void Shares::allgather(MpiGroup &group, BufferPool &pool, void *array) const {
  if (shares.empty() || group.size == 1)
    return;
  const Traffic::Step step(group.traffic(), shares.size() == 1 ? Collective::Broadcast : Collective::Allgather);
  if (run && shares.size() == 1)
    return group.broadcast(static_cast<char *>(array) + run->begin, run->length(), shares[0].peer);
  if (run)
    return group.allgather(static_cast<char *>(array) + run->begin, packedBounds(group.size, kAllRounds));
  for (int round = 0; round < rounds; ++round) {
    const std::vector<int64_t> bounds = packedBounds(group.size, round);
    Buffer *packed = pool.acquire(bounds.back());
    char *all = static_cast<char *>(packed->data);
    if (const auto own = std::ranges::find(shares, group.rank, &Piece::peer); own != shares.end()) {
      const Box slab = slabOf(own->box, round, rounds);
      BoxCopy(slab, whole, slab, elementBytes)(array, all + bounds[group.rank]);
    }
    group.allgather(all, bounds);
    for (const Piece &share : shares) {
      if (const Box slab = slabOf(share.box, round, rounds); share.peer != group.rank)
        BoxCopy(slab, slab, whole, elementBytes)(all + bounds[share.peer], array);
    }
    pool.release(packed);
  }
}

void Shares::reduceScatter(MpiGroup &group, BufferPool &pool, const void *array, Element element,
                           PlannedValue::Merge how, void *own) const {
  if (shares.empty())
    return;
  const Traffic::Step step(group.traffic(), Collective::ReduceScatter);
  // MPI keeps a copy of all that it is given, so a large array goes in rounds even if it needs no packing.
  if (run && rounds == 1) {
    char *all = static_cast<char *>(const_cast<void *>(array)) + run->begin;
    return group.reduceScatter({all, run->length() / elementBytes, element, how}, packedBounds(group.size, 0), own);
  }
  for (int round = 0; round < rounds; ++round) {
    const std::vector<int64_t> bounds = packedBounds(group.size, round);
    Buffer *packed = pool.acquire(bounds.back() + bounds[group.rank + 1] - bounds[group.rank]);
    char *all = static_cast<char *>(packed->data), *reduced = all + bounds.back();
    for (const Piece &share : shares) {
      const Box slab = slabOf(share.box, round, rounds);
      BoxCopy(slab, whole, slab, elementBytes)(array, all + bounds[share.peer]);
    }
    if (bounds.back() > 0)
      group.reduceScatter({all, bounds.back() / elementBytes, element, how}, bounds, reduced);
    if (const auto share = std::ranges::find(shares, group.rank, &Piece::peer); share != shares.end()) {
      const Box slab = slabOf(share->box, round, rounds);
      BoxCopy(slab, slab, share->box, elementBytes)(reduced, own);
    }
    pool.release(packed);
  }
}

} // namespace sdlc::rt
