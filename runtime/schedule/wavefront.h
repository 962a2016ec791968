#pragma once

#include "runtime/schedule/fetches.h"

namespace sdlc::rt {

/// How far from its own rows a stage of a deferred sweep reads what the loop changes.
int64_t reachOf(const PlannedStage &stage, const Slot *frame);

/// Along one axis. Leads are rounded up to the grain, and the size is a multiple of it.
struct Tiling {
  int64_t size, grain;
};

/// Runs a sequence of sweeps in one pass over their rows, with the results that they would give one after another.
/// Arrays that share memory must have rows of one size, and columns too.
class Wavefront {
public:
  /// The frame's array slots hold buffers, which must last until `run`. Only a pinned sweep keeps its own `tileRows`.
  void add(const SweepPlan &plan, const Slot *frame, int64_t tileRowBytes, int64_t tileRows);
  bool empty() const { return links.empty(); }
  /// By how many rows the last sweep trails the first.
  int64_t span() const { return trail; }
  /// The farthest that any stage reads.
  int64_t reach() const { return widest; }
  /// Threads take the rows between `bounds`, which are multiples of the rows' grain or the last row. Columns may be cut
  /// only if all sweeps that are not pinned allow it.
  void run(Context &context, std::span<const int64_t> bounds, Tiling rows, Tiling columns, int64_t columnCount);
  void clear();

private:
  struct Pending {
    const SweepPlan *plan;
    size_t frame; ///< Where its slots start in `frames`.
    int64_t tileRowBytes, tileRows;
    Fetches fetches;
  };
  /// One depth of one sweep.
  struct Link {
    int sweep, depth;
    int64_t lead, columnLead; ///< How far the link before it runs ahead.
  };
  /// One thread's state.
  struct alignas(128) Lane {
    std::vector<Worker> workers;          ///< For each sweep.
    std::vector<std::vector<Rows>> ahead; ///< For each link, the rows that need no other thread, ascending.
  };
  class Run;

  std::vector<Pending> sweeps;
  std::vector<Slot> frames;
  std::vector<Link> links;
  std::vector<Lane> lanes;
  int64_t trail = 0, lastReach = 0, lastColumnReach = 0, widest = 0;
};

} // namespace sdlc::rt
