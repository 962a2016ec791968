// Rings save all but one of the exchanges of a block. They cost the work on their own rows, which falls by a ring with
// each product, messages to more ranks, and a round of collective steps each to find them.
#include "runtime/distributed/sparse/ring_depth.h"

#include "runtime/distributed/ranks.h"
#include "runtime/schedule/block_sizes.h"

namespace sdlc::rt::sparse {
namespace {

/// The model is rough, so rings must promise to take at most this share of the time.
constexpr double kWorthwhile = 0.85;
/// Posting and completing a send and a receive, and packing and unpacking an element.
constexpr double kPeerSeconds = 0.6e-6, kPackSeconds = 0.5e-9;
/// An entry of a product, a row of the work around it, and fetching and storing an entry of a ring.
constexpr double kEntrySeconds = 0.2e-9, kRowSeconds = 0.5e-9, kSetUpSeconds = 20e-9;
/// The rings may have as many rows and entries as a rank has itself, or this many.
constexpr double kFreeRingSize = 1 << 17;
constexpr int64_t kMostRings = 256;

double workSeconds(const RingSize &size) { return kEntrySeconds * size.entries + kRowSeconds * size.rows; }

RingSize sizeAt(std::span<const RingSize> sizes, int64_t depth) {
  const int64_t last = std::ssize(sizes) - 1;
  if (depth <= last)
    return sizes[depth];
  const RingSize known = sizes[last], before = last > 1 ? sizes[last - 1] : RingSize{};
  const auto further = [&](double RingSize::*count) {
    return known.*count + static_cast<double>(depth - last) * (known.*count - before.*count);
  };
  // The first ring's peers are the neighbours, which say nothing of how soon others follow.
  return {further(&RingSize::rows), further(&RingSize::entries), last > 1 ? further(&RingSize::peers) : known.peers};
}

int64_t fixedStepsOf(const Context &context, const RingLoop &loop) {
  return loop.isBasis && !context.finestGrain ? 0 : fixedSteps(context);
}

} // namespace

RingDepth::RingDepth(const Context &context, const RingLoop &loop, int64_t products, int ranks)
    : loop(loop), link(machineOf(context).link(context.ranks->world().size, context.team.size())), ranks(ranks),
      fixed(fixedStepsOf(context, loop)),
      mostSteps(std::min({loop.count, fixed > 0 ? fixed : kMaxAutoSteps, kMostRings / loop.reach})),
      steps(static_cast<double>(products)), bytesPerRank(static_cast<double>(context.inputBytes) / ranks) {}

double RingDepth::messageSeconds(const RingSize &size, int64_t vectors) const {
  return kPeerSeconds * size.peers +
         static_cast<double>(vectors) * size.rows * (kPackSeconds + sizeof(double) / link.bandwidth);
}

double RingDepth::setUpSeconds(double depth, double entries) const {
  return depth * (2 * Machine::rounds(ranks) + 4) * link.latency + kSetUpSeconds * entries;
}

bool RingDepth::isWorthAsking() const {
  constexpr double kBytesPerEntry = 16, kUsualPeers = 4;
  if (mostSteps < 2 || fixed > 0)
    return mostSteps >= 2;
  const double exchange = link.latency + kUsualPeers * kPeerSeconds;
  return (1 - kWorthwhile) * kEntrySeconds * bytesPerRank / kBytesPerEntry < exchange &&
         4 * setUpSeconds(2, 0) < steps * link.latency;
}

int64_t RingDepth::best(std::span<const RingSize> sizes) const {
  const auto products = static_cast<double>(loop.products), reach = static_cast<double>(loop.reach);
  const double own = products * workSeconds(sizes[0]);
  const double room = std::max(sizes[0].rows + sizes[0].entries, kFreeRingSize);
  double least = kWorthwhile * (own + reach * link.latency + products * messageSeconds(sizes[1], 1));
  double ringWork = 0; // Of one product at each depth so far.
  int64_t chosen = 0;
  for (int64_t depth = 2; depth <= mostSteps * loop.reach; ++depth) {
    const RingSize multiplied = sizeAt(sizes, depth - 1), held = sizeAt(sizes, depth);
    if (held.rows + multiplied.entries > room)
      break;
    ringWork += workSeconds(multiplied);
    const int64_t length = depth / loop.reach;
    if (depth % loop.reach != 0 || length < 2)
      continue;
    // A basis is short, so its last exchange may serve only a few steps.
    const double exchanges =
        loop.isBasis ? static_cast<double>((loop.count + length - 1) / length) / static_cast<double>(loop.count)
                     : 1 / static_cast<double>(length);
    const double seconds = own + products * ringWork / static_cast<double>(depth) +
                           exchanges * (link.latency + messageSeconds(held, loop.vectors)) +
                           setUpSeconds(static_cast<double>(depth), multiplied.entries) / steps;
    if (fixed > 0 || seconds < least) {
      least = seconds;
      chosen = depth;
    }
  }
  return chosen;
}

} // namespace sdlc::rt::sparse
