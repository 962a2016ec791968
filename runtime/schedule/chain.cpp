// The schedule goes on as if each sweep had run, and releases buffers that waiting sweeps still need. The chain holds
// those, and hands one out again only for an array with the same rows, so that the wavefront orders the two uses. A
// loop therefore takes no more memory than without time tiles, and writes where it has just read.
#include "runtime/schedule/chain.h"

#include "runtime/schedule/arrays.h"
#include "runtime/schedule/block_sizes.h"
#include "runtime/schedule/entry_points.h"
#include "runtime/schedule/exchange.h"
#include "runtime/schedule/tiles.h"

namespace sdlc::rt {
namespace {

using Deferral = SweepPlan::Deferral;
using Storage = PlannedValue::Storage;
using Use = PlannedValue::Use;

bool exchanges(const SweepPlan &plan, const Slot *frame) {
  return std::ranges::any_of(plan.stages(),
                             [&](const PlannedStage &stage) {
                               return stage.kind == PlannedStage::Kind::Product &&
                                      static_cast<const SparseLayout *>(frame[stage.slot].pointer)->exchange != nullptr;
                             }) ||
         std::ranges::any_of(plan.awaits(),
                             [&](const PlannedAwait &await) { return frame[await.exchangeSlot].pointer != nullptr; });
}

} // namespace

class Chain {
public:
  static Chain &of(Context &context) {
    if (!context.chain)
      context.chain = std::make_shared<Chain>();
    return *context.chain;
  }
  bool isOpen(const Context &context) const { return call == context.call && !wavefront.empty(); }

  bool defer(Context &context, const SweepPlan &plan, Slot *frame, const Survey &found, const Division &division) {
    if (!isOpen(context))
      reset(context); // A call that failed may have left sweeps, whose buffers the pool has taken back.
    if (!std::ranges::all_of(plan.values(), [&](const PlannedValue &value) { return canWait(plan, value, frame); }))
      return false;
    for (const PlannedValue &value : plan.values()) {
      if (value.storage == Storage::Input)
        hold(frame[value.operand.slot].buffer, value, frame);
      else if (value.donorSlot != kNoSlot)
        hold(frame[value.donorSlot].buffer, value, frame);
    }
    for (const PlannedValue &value : plan.values())
      if (value.storage == Storage::Stored)
        frame[value.operand.slot].buffer = allocate(context.pool, value, frame);
    if (plan.deferral == Deferral::Rows)
      measure(plan, frame, found, division);
    wavefront.add(plan, frame, found.tileRowBytes, division.tileRows);
    steps += plan.endsStep;
    if (hoards || (plan.endsStep != 0 && endsBlock(context, shape, wavefront, steps)))
      flush(context);
    return true;
  }

  void flush(Context &context) {
    const Tiling rows = rowTiling(context, shape);
    for (int64_t &bound : std::span(bounds).first(bounds.size() - 1))
      bound = bound / rows.grain * rows.grain;
    wavefront.run(context, bounds, rows, columnTiling(context, shape), shape.columns);
    if (callWithHalos != context.call && (steps > 1 || fixedSteps(context) > 0)) {
      context.statistics.blocks += 1;
      context.statistics.acceptedSteps += steps;
    }
    context.statistics.bytesMoved += bytes;
    for (const Held &each : held)
      context.pool.release(each.buffer);
    reset(context);
  }

  int64_t callWithHalos = 0; ///< The current call, while deep halos count the blocks.

private:
  struct Held {
    Buffer *buffer;
    Use use;
    int64_t bytes, rowBytes;
  };

  void reset(const Context &context) {
    call = context.call;
    wavefront.clear();
    held.clear();
    layouts.clear();
    bounds.assign(2, 0);
    steps = 0;
    bytes = 0;
    shape = {};
    hoards = false;
  }

  bool holds(const Buffer *buffer) const { return std::ranges::find(held, buffer, &Held::buffer) != held.end(); }

  /// The donor, if only the schedule and the chain refer to it.
  Buffer *donorOf(const PlannedValue &value, const Slot *frame) const {
    Buffer *donor = value.donorSlot != kNoSlot ? frame[value.donorSlot].buffer : nullptr;
    return donor != nullptr && donor->references == (holds(donor) ? 2 : 1) ? donor : nullptr;
  }

  /// False for a result that has to be copied or filled whole before its stage.
  bool canWait(const SweepPlan &plan, const PlannedValue &value, const Slot *frame) const {
    if (value.start == PlannedValue::Start::Copied)
      return donorOf(value, frame) != nullptr;
    return value.byRows != 0 || !needsFill(plan, value, frame);
  }

  void hold(Buffer *buffer, const PlannedValue &value, const Slot *frame) {
    if (holds(buffer))
      return;
    ++buffer->references;
    const Held &added =
        held.emplace_back(Held{buffer, value.use, bytesFrom(value.operand, frame), bytesFrom(value.operand, frame, 1)});
    bytes += added.bytes;
    shape.rowBytes += value.use == Use::Rows || (value.use == Use::Constant && value.byRows != 0) ? added.rowBytes : 0;
  }

  Buffer *allocate(BufferPool &pool, const PlannedValue &value, const Slot *frame) {
    const int64_t size = bytesFrom(value.operand, frame), rowSize = bytesFrom(value.operand, frame, 1);
    const auto isSpare = [](const Held &each) { return each.buffer->references == 1; };
    const auto spare = std::ranges::find_if(held, [&](const Held &each) {
      return isSpare(each) && each.use == value.use && each.bytes == size && each.rowBytes == rowSize;
    });
    Buffer *buffer = donorOf(value, frame);
    if (buffer == nullptr && spare != held.end())
      buffer = spare->buffer;
    if (buffer != nullptr) {
      pool.renew(buffer);
      ++buffer->references;
      return buffer;
    }
    hoards |= steps >= 2 && std::ranges::any_of(held, isSpare);
    buffer = pool.acquire(size);
    hold(buffer, value, frame);
    return buffer;
  }

  void measure(const SweepPlan &plan, const Slot *frame, const Survey &found, const Division &division) {
    const int64_t rows = frame[kRowsSlot].i64, most = std::max(rows, bounds.back());
    if (division.threads > threads() || (division.threads > 1 && rows > 2 * bounds.back()))
      bounds.assign(division.bounds, division.bounds + division.threads + 1);
    bounds.back() = most;
    shape.include(plan, frame, found, division.threads);
    for (const PlannedStage &stage : plan.stages()) {
      const auto *layout = static_cast<const SparseLayout *>(frame[stage.slot].pointer);
      if (stage.kind == PlannedStage::Kind::Product && std::ranges::find(layouts, layout) == layouts.end()) {
        layouts.push_back(layout);
        bytes += layout->bytes;
        shape.rowBytes += layout->bytes / std::max<int64_t>(rows, 1);
      }
    }
  }

  int threads() const { return static_cast<int>(bounds.size()) - 1; }

  int64_t call = 0;
  Wavefront wavefront;
  std::vector<Held> held; ///< Each with one reference.
  std::vector<const SparseLayout *> layouts;
  std::vector<int64_t> bounds;
  int steps = 0;
  int64_t bytes = 0;
  BlockShape shape;
  bool hoards = false; ///< Whether arrays change their sizes, so that spare buffers pile up.
};

bool defer(Context &context, const SweepPlan &plan, Slot *frame, const Survey &found, const Division &division) {
  if (context.sStep == Context::kNoSteps)
    return false;
  const bool joins = context.chain && context.chain->isOpen(context);
  // A small sweep joins others, but does not start a chain.
  const bool repays = fixedSteps(context) > 0 ||
                      (joins && (plan.deferral == Deferral::Pinned || found.layout == nullptr)) ||
                      (plan.deferral == Deferral::Rows && startsBlock(context, plan, frame, found, division.threads));
  return repays && !exchanges(plan, frame) && Chain::of(context).defer(context, plan, frame, found, division);
}

void sdlc_rt_halo_block(Context *context, int64_t steps) {
  Chain::of(*context).callWithHalos = steps > 0 ? context->call : 0;
  context->statistics.blocks += steps > 0 ? 1 : 0;
  context->statistics.acceptedSteps += steps;
}

void sdlc_rt_flush(Context *context) {
  if (context->chain && context->chain->isOpen(*context))
    context->chain->flush(*context);
}

} // namespace sdlc::rt
