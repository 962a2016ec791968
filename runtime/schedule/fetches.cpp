#include "runtime/schedule/fetches.h"

#include <utility>

namespace sdlc::rt {

Fetches::Fetches(const SweepPlan &plan, Slot *frame, int64_t grain) : rows(frame[kRowsSlot].i64) {
  const auto fetch = [&](Exchange *exchange, int arraySlot, int depth, bool byRows) {
    if (exchange != nullptr)
      add(plan, {exchange, frame[arraySlot].pointer, arraySlot, 0, depth,
                 byRows ? Rows{exchange->interiorBegin, exchange->interiorEnd}.aligned(grain, rows) : Rows{}});
  };
  for (const PlannedStage &stage : plan.stages()) {
    if (stage.kind != PlannedStage::Kind::Product)
      continue;
    const auto *layout = static_cast<const SparseLayout *>(frame[stage.slot].pointer);
    while (std::ranges::find(all, layout->exchange, &Fetch::exchange) != all.end())
      layout = &layout->twin();
    frame[stage.slot].pointer = const_cast<SparseLayout *>(layout);
    fetch(layout->exchange, plan.operands(stage)[0].slot, stage.depth, true);
  }
  for (const PlannedAwait &await : plan.awaits())
    fetch(static_cast<Exchange *>(frame[await.exchangeSlot].pointer), await.arraySlot, await.depth, await.byRows != 0);
}

void Fetches::add(const SweepPlan &plan, Fetch fetch) {
  for (const PlannedValue &value : plan.values())
    if (value.operand.slot == fetch.arraySlot && value.stage >= 0)
      fetch.startDepth = plan.stages()[value.stage].depth + 1;
  // Further readers of the same ghosts only wait for the first one's exchange.
  if (std::ranges::any_of(all, [&](const Fetch &other) {
        return other.exchange == fetch.exchange && other.arraySlot == fetch.arraySlot;
      }))
    fetch.exchange = nullptr;
  all.push_back(fetch);
}

bool Fetches::needs(int depth) const { return std::ranges::find(all, depth, &Fetch::depth) != all.end(); }

Rows Fetches::interior(int depth) const {
  Rows common{0, rows};
  for (const Fetch &fetch : all)
    if (fetch.depth == depth)
      common = common & fetch.interior;
  return common;
}

void Fetches::complete(Fetch &fetch) {
  if (std::exchange(fetch.underWay, false))
    fetch.exchange->finish(fetch.array);
}

void Fetches::start(int depth) {
  for (Fetch &fetch : all) {
    if (fetch.startDepth != depth || fetch.exchange == nullptr)
      continue;
    // An exchange serves one array at a time.
    for (Fetch &other : all)
      if (other.exchange == fetch.exchange)
        complete(other);
    fetch.exchange->start(fetch.array);
    fetch.underWay = true;
  }
}

void Fetches::finish(int depth) {
  for (Fetch &fetch : all)
    if (fetch.depth == depth)
      complete(fetch);
}

} // namespace sdlc::rt
