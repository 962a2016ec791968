#pragma once

#include "runtime/core/context.h"
#include "runtime/schedule/plan.h"
#include "runtime/schedule/rows.h"

namespace sdlc::rt {

/// Runs a sequence of sweeps in one pass over their rows, with the results that they would give one after another.
/// Arrays that share memory must have rows of one size.
class Wavefront {
public:
  /// The frame's array slots hold buffers, which must last until `run`. Only a pinned sweep keeps its own `tileRows`.
  void add(const SweepPlan &plan, const Slot *frame, int64_t tileRowBytes, int64_t tileRows);
  bool empty() const { return links.empty(); }
  /// By how many rows the last sweep trails the first.
  int64_t span() const { return trail; }
  /// The farthest that any stage reads.
  int64_t reach() const { return widest; }
  /// Threads take the rows between `bounds`. These, `tileRows` and all tiles' ends are multiples of `grain`, or the
  /// last row.
  void run(Context &context, std::span<const int64_t> bounds, int64_t tileRows, int64_t grain);
  void clear();

private:
  struct Pending {
    const SweepPlan *plan;
    size_t frame; ///< Where its slots start in `frames`.
    int64_t tileRowBytes, tileRows;
  };
  /// One depth of one sweep.
  struct Link {
    int sweep, depth;
    int64_t lead; ///< How far the link before it runs ahead.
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
  int64_t trail = 0, lastReach = 0, widest = 0;
};

} // namespace sdlc::rt
