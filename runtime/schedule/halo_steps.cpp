// How many steps a stencil takes between exchanges. More ghosts cost their own work, and save messages and, as the
// steps between two exchanges can share time tiles, trips through memory.
#include "runtime/planner/machine.h"
#include "runtime/schedule/block_sizes.h"
#include "runtime/schedule/entry_points.h"

#include <cmath>

namespace sdlc::rt {
namespace {

/// The model is rough, so deep halos must promise to take at most this share of the time.
constexpr double kWorthwhile = 0.85;

struct Face {
  int64_t extent, blocks;
};

struct Stencil {
  /// Of one step, on a rank in the middle.
  double seconds(const Machine &machine, int threads, int64_t steps) const {
    double owned = depth, stored = depth, peers = steps > 1 ? 1 : 0, firstLength = 1;
    int ranks = 1;
    for (const Face &face : faces) {
      const double length = std::ceil(static_cast<double>(face.extent) / static_cast<double>(face.blocks));
      const auto sides = static_cast<double>(std::min<int64_t>(face.blocks - 1, 2));
      const auto ghosts = static_cast<double>(steps * reach);
      const double neighbours = sides * std::ceil(ghosts / std::max(length, 1.0));
      owned *= length;
      stored *= length + sides * ghosts;
      firstLength = &face == faces.data() ? length + sides * ghosts : firstLength;
      // Deep halos need their corners too.
      peers = steps > 1 ? peers * (1 + neighbours) : peers + neighbours;
      ranks *= static_cast<int>(face.blocks);
    }
    peers -= steps > 1 ? 1 : 0;
    const Link &link = machine.link(ranks, threads);
    const double exchange = arrays * peers * link.latency + (stored - owned) * bytes / 2 / link.bandwidth;
    const double cache = machine.rankCacheBytes(ranks, threads);
    const double tiled = std::clamp(cache / (stored / firstLength * bytes * static_cast<double>(reach)) - 3, 1.0,
                                    static_cast<double>(steps));
    const double memory = stored * bytes > cache ? stored * bytes / machine.rankBandwidth(ranks, threads) / tiled : 0;
    return stored * operations / (machine.flopRate * threads) + memory + exchange / static_cast<double>(steps);
  }

  std::array<Face, 3> faces;
  int64_t reach;
  double operations, bytes, arrays, depth;
};

} // namespace

int64_t sdlc_rt_halo_steps(Context *context, int64_t count, int64_t reach, int64_t operations, int64_t bytes,
                           int64_t arrays, int64_t depth, int64_t extent0, int64_t blocks0, int64_t extent1,
                           int64_t blocks1, int64_t extent2, int64_t blocks2) {
  if (blocks0 * blocks1 * blocks2 == 1)
    return 1;
  if (const int steps = fixedSteps(*context); steps > 0)
    return steps;
  const auto real = [](int64_t number) { return static_cast<double>(std::max<int64_t>(number, 1)); };
  const Stencil stencil{{{{extent0, blocks0}, {extent1, blocks1}, {extent2, blocks2}}},
                        reach,
                        real(operations),
                        real(bytes),
                        real(arrays),
                        real(depth)};
  const Machine &machine = machineOf(*context);
  int64_t best = 1;
  double least = kWorthwhile * stencil.seconds(machine, context->team.size(), 1);
  for (int64_t steps = 2; steps <= std::min<int64_t>(count, kMaxAutoSteps); steps *= 2) {
    if (const double seconds = stencil.seconds(machine, context->team.size(), steps); seconds < least) {
      best = steps;
      least = seconds;
    }
  }
  return best;
}

} // namespace sdlc::rt
