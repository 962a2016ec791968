#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace sdlc::rt {

/// A message takes `latency` seconds, and then moves at `bandwidth` bytes a second.
struct Link {
  double latency, bandwidth;
  double seconds(double bytes) const { return latency + bytes / bandwidth; }
};

/// What cost models know of the hardware, in seconds and bytes; docs/machines.md describes its file. The defaults are
/// fixed, not measured, so that all ranks and all runs make the same choices. Ranks fill the nodes in order.
struct Machine {
  int64_t cores = 32;                                          ///< Of one node.
  int64_t ranksPerNode = 0;                                    ///< 0 for as many as the cores allow.
  int64_t l1Bytes = 32 << 10, l2Bytes = 512 << 10;             ///< Of one core.
  int64_t l3Bytes = 32 << 20;                                  ///< Of one node.
  int64_t memoryBytes = int64_t{128} << 30;                    ///< Of one node.
  double memoryBandwidth = 160e9;                              ///< Of one node.
  double coreBandwidth = 15e9;                                 ///< The most that one core draws from memory.
  double cacheBandwidth = 50e9;                                ///< Of one core, from its caches.
  double flopRate = 30e9;                                      ///< Of one core, in double precision.
  Link withinNode = {0.5e-6, 8e9}, betweenNodes = {2e-6, 5e9}; ///< As one rank sees them.

  /// How many of a run's ranks share a node.
  int sharing(int ranks, int threads = 1) const {
    return static_cast<int>(std::clamp<int64_t>(ranksPerNode > 0 ? ranksPerNode : cores / threads, 1, ranks));
  }

  /// The slowest link among so many consecutive ranks.
  const Link &link(int ranks, int threads = 1) const {
    return sharing(ranks, threads) < ranks ? betweenNodes : withinNode;
  }

  /// To a neighbour, in a run on so many ranks.
  double messageSeconds(double bytes, int ranks, int threads = 1) const {
    return ranks > 1 ? link(ranks, threads).seconds(bytes) : 0;
  }

  /// Among all ranks of a run.
  double allreduceSeconds(double bytes, int ranks, int threads = 1) const {
    return allreduceSeconds(link(ranks, threads), bytes, ranks);
  }

  /// The quicker of recursive doubling, and a reduce-scatter followed by an allgather.
  static double allreduceSeconds(const Link &link, double bytes, int ranks) {
    const double steps = rounds(ranks);
    return std::min(steps * link.seconds(bytes),
                    2 * (steps * link.latency + bytes * (ranks - 1) / ranks / link.bandwidth));
  }

  /// The depth of a binary tree over so many ranks.
  static int rounds(int ranks) { return static_cast<int>(std::bit_width(static_cast<unsigned>(ranks - 1))); }

  /// The bytes a second that one rank streams from memory while all do.
  double rankBandwidth(int ranks, int threads = 1) const {
    return std::min(threads * coreBandwidth, memoryBandwidth / sharing(ranks, threads));
  }

  /// The cache that one rank can count on.
  double rankCacheBytes(int ranks, int threads = 1) const {
    return static_cast<double>(threads * l2Bytes) + static_cast<double>(l3Bytes) / sharing(ranks, threads);
  }
};

} // namespace sdlc::rt
