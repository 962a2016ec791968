// Each link trails the one before by its own reach, so that what it reads is there, and by that link's reach, so that
// what it overwrites has been read. A thread first runs, tile by tile, the trapezoids of rows that depend on no other
// thread and on no pinned row. Then all threads run the wedges between the trapezoids, one link after another, and the
// pinned sweeps take their turns among those.
#include "runtime/schedule/wavefront.h"

#include "runtime/schedule/division.h"
#include "runtime/schedule/tiles.h"

namespace sdlc::rt {
namespace {

bool isPinned(const SweepPlan &plan) { return plan.deferral == SweepPlan::Deferral::Pinned; }

void remove(std::vector<Rows> &intervals, Rows gap) {
  for (auto each = intervals.begin(); each != intervals.end(); ++each) {
    if (const Rows common = *each & gap; !common.empty()) {
      each = intervals.insert(each, {each->begin, common.begin}) + 1;
      each->begin = common.end;
    }
  }
}

} // namespace

void Wavefront::add(const SweepPlan &plan, const Slot *frame, int64_t tileRowBytes, int64_t tileRows) {
  sweeps.push_back({&plan, frames.size(), tileRowBytes, tileRows});
  frames.insert(frames.end(), frame, frame + plan.slotCount);
  Slot *own = &frames[sweeps.back().frame];
  own[kTeamSlot].pointer = nullptr;
  exposeElements(plan, own);
  for (int depth = 0; depth <= plan.lastDepth(); ++depth) {
    int64_t reach = 0;
    for (const PlannedStage &stage : plan.stages())
      if (stage.depth == depth)
        reach = std::max(reach, stage.kind == PlannedStage::Kind::Product
                                    ? static_cast<const SparseLayout *>(frame[stage.slot].pointer)->reach
                                    : stage.reach);
    const int64_t lead = links.empty() || isPinned(plan) ? 0 : std::max(reach, lastReach);
    lastReach = isPinned(plan) ? lastReach : reach;
    widest = std::max(widest, reach);
    trail += lead;
    links.push_back({static_cast<int>(sweeps.size()) - 1, depth, lead});
  }
}

void Wavefront::clear() {
  sweeps.clear();
  frames.clear();
  links.clear();
  trail = lastReach = widest = 0;
}

class Wavefront::Run {
public:
  void trapezoids(int thread) const {
    Lane &lane = prepare(thread);
    int64_t shift = 0;
    for (size_t number = 0; number < all.links.size() && !lane.ahead[number].empty(); ++number)
      shift += leadOf(all.links[number]);
    for (int64_t front = bounds[thread]; front < bounds[thread + 1] + shift; front += tileRows) {
      int64_t begin = front;
      for (size_t number = 0; number < all.links.size(); ++number) {
        const Link &link = all.links[number];
        begin -= leadOf(link);
        if (!isPinned(planOf(link)))
          for (const Rows rows : lane.ahead[number])
            runRows(thread, link, rows & Rows{begin, begin + tileRows});
      }
    }
  }

  void wedges(size_t number) const {
    const Link &link = all.links[number];
    if (isPinned(planOf(link)))
      return runRows(0, link, {0, frameOf(link)[kRowsSlot].i64});
    int64_t left = bounds.back();
    for (int thread = 0; thread < threads(); ++thread)
      for (const Rows rows : all.lanes[thread].ahead[number])
        left -= rows.end - rows.begin;
    if (left == 0)
      return;
    context.team.run(threads(), [&](int thread) {
      // From the top, since a product is cheapest where it left off.
      int64_t end = bounds[thread + 1];
      const std::vector<Rows> &done = all.lanes[thread].ahead[number];
      for (auto rows = done.rbegin(); rows != done.rend(); end = rows++->begin)
        runRows(thread, link, {rows->end, end});
      runRows(thread, link, {bounds[thread], end});
    });
  }

  int threads() const { return static_cast<int>(bounds.size()) - 1; }

  Wavefront &all;
  Context &context;
  std::span<const int64_t> bounds;
  int64_t tileRows, grain;

private:
  const SweepPlan &planOf(const Link &link) const { return *all.sweeps[link.sweep].plan; }
  const Slot *frameOf(const Link &link) const { return &all.frames[all.sweeps[link.sweep].frame]; }
  int64_t tileRowsOf(const Pending &sweep) const { return isPinned(*sweep.plan) ? sweep.tileRows : tileRows; }
  int64_t leadOf(const Link &link) const { return roundUp(link.lead, grain); }

  Lane &prepare(int thread) const {
    Lane &lane = all.lanes[thread];
    lane.workers.resize(std::max(lane.workers.size(), all.sweeps.size()));
    for (auto worker = lane.workers.begin(); const Pending &sweep : all.sweeps) {
      beginTiles(*worker++, *sweep.plan, &all.frames[sweep.frame]);
      reserve(context.workers[thread].scratch, scratchBytes(*sweep.plan, sweep.tileRowBytes, tileRowsOf(sweep)));
    }
    lane.ahead.resize(std::max(lane.ahead.size(), all.links.size()));
    std::vector<Rows> free{{bounds[thread], bounds[thread + 1]}};
    for (auto ahead = lane.ahead.begin(); const Link &link : all.links) {
      for (Rows &rows : free)
        rows = rows.narrowed(leadOf(link), bounds.back());
      for (const Slot pin : std::span(frameOf(link) + planOf(link).firstPinSlot, planOf(link).pinCount)) {
        // A row beyond the last is nearest to that.
        const int64_t first = std::max<int64_t>(std::min(pin.i64, bounds.back() - 1), 0) / grain * grain;
        remove(free, {first, first + grain});
      }
      std::erase_if(free, [](Rows rows) { return rows.empty(); });
      *ahead++ = free;
    }
    return lane;
  }

  void runRows(int thread, const Link &link, Rows rows) const {
    const Tiles tiles{planOf(link), all.lanes[thread].workers[link.sweep], context.workers[thread].scratch.data(),
                      tileRowsOf(all.sweeps[link.sweep])};
    tiles.run(link.depth, {rows.begin, std::min(rows.end, tiles.worker.frame[kRowsSlot].i64)});
  }
};

void Wavefront::run(Context &context, std::span<const int64_t> bounds, int64_t tileRows, int64_t grain) {
  const Run pass{*this, context, bounds, tileRows, grain};
  lanes.resize(std::max<size_t>(lanes.size(), pass.threads()));
  context.team.run(pass.threads(), [&](int thread) { pass.trapezoids(thread); });
  for (size_t link = 0; link < links.size(); ++link)
    pass.wedges(link);
  clear();
}

} // namespace sdlc::rt
