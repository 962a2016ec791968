#pragma once

#include "runtime/core/context.h"
#include "runtime/schedule/exchange.h"
#include "runtime/schedule/plan.h"
#include "runtime/schedule/rows.h"

namespace sdlc::rt {

/// The exchanges of one sweep. The order of their starts and finishes follows from the plan and from which exchanges
/// exist, so it is the same on all ranks.
class Fetches {
public:
  /// The frame holds element pointers. Products that share a layout get its twins there.
  Fetches(const SweepPlan &plan, Slot *frame, int64_t grain);

  bool empty() const { return all.empty(); }
  bool needs(int depth) const;
  /// The rows of a depth that can run before `finish`.
  Rows interior(int depth) const;

  /// Call this when all lesser depths are complete. Depth 0 starts the exchanges of all the sweep's inputs, as later
  /// stages may overwrite those.
  void start(int depth);
  void finish(int depth);

private:
  struct Fetch {
    Exchange *exchange;
    void *array;
    int arraySlot;
    int startDepth, depth;
    Rows interior;
    bool underWay = false;
  };
  void add(const SweepPlan &plan, Fetch fetch);
  static void complete(Fetch &fetch);

  std::vector<Fetch> all;
  int64_t rows;
};

} // namespace sdlc::rt
