// Runs a sweep. With a lead L, a thread that owns rows [B, E) first runs depth d on [B + dL, E - dL), which needs only
// its own rows of lesser depths, tile by tile with each depth L rows behind the last. Then, one depth after another,
// all threads run what they left at their sides.
#include "runtime/schedule/arrays.h"
#include "runtime/schedule/division.h"
#include "runtime/schedule/entry_points.h"

#include <algorithm>

namespace sdlc::rt {
namespace {

using Kind = PlannedStage::Kind;
using Merge = PlannedValue::Merge;
using Start = PlannedValue::Start;
using Storage = PlannedValue::Storage;

void reserve(Memory &memory, int64_t bytes) {
  if (memory.size() < bytes) {
    memory = {};
    memory = Memory(bytes);
  }
}

class Sweep {
public:
  Sweep(Context &context, const SweepPlan &plan, Slot *frame) : context(context), plan(plan), frame(frame) {}

  void run() {
    for (const PlannedValue &value : plan.values())
      if (value.storage == Storage::Stored && value.operand.rank > 0)
        allocate(value);
    division = divide(context, plan, frame);
    for (const PlannedValue &value : plan.values())
      if (value.merge != Merge::None && value.operand.rank > 0 && division.threads > 1)
        privateBytes += roundUp(bytesFrom(value.operand, frame), kScratchAlignment);

    const int phases = division.threads > 1 ? lastDepth() + 1 : 1;
    for (phase = 0; phase < phases; ++phase)
      context.team.run(division.threads, [this](int thread) { work(thread); });
    collect();
  }

private:
  int lastDepth() const { return plan.stages().back().depth; }
  bool isIdle(const PlannedStage &stage) const {
    return stage.kind <= Kind::Contraction && frame[stage.slot + 1].f64 == 0;
  }
  bool needsFill(const PlannedValue &value) const {
    return value.start == Start::Filled || (value.start == Start::FilledIfIdle && isIdle(plan.stages()[value.stage]));
  }

  void allocate(const PlannedValue &value) {
    const int64_t bytes = bytesFrom(value.operand, frame);
    Buffer *buffer = value.donorSlot != kNoSlot ? frame[value.donorSlot].buffer : nullptr;
    if (buffer != nullptr && buffer->references == 1) {
      context.pool.renew(buffer);
      ++buffer->references;
    } else {
      buffer = context.pool.acquire(bytes);
      if (value.start == Start::Copied)
        copy(&context.team, buffer->data, frame[value.startSlot].buffer->data, bytes);
    }
    frame[value.operand.slot].buffer = buffer;
    if (value.byRows == 0 && needsFill(value))
      fill(&context.team, buffer->data, bytes, value.operand.element, frame[value.startSlot]);
  }

  /// Gives a worker its own frame. Thread 0 accumulates into the results, and the others into private copies.
  void prepare(int thread) {
    Worker &worker = context.workers[thread];
    worker.frame.assign(frame, frame + plan.slotCount);
    worker.frame[kTeamSlot].pointer = division.threads == 1 ? &context.team : nullptr;
    reserve(worker.scratch, division.scratchBytes + (thread > 0 ? privateBytes : 0));
    char *spare = worker.scratch.data<char>() + division.scratchBytes;
    for (const PlannedValue &value : plan.values()) {
      const Operand &operand = value.operand;
      Slot &slot = worker.frame[operand.slot];
      if (thread == 0 || value.merge == Merge::None) {
        if (operand.rank > 0 && value.storage != Storage::Tile)
          slot.pointer = slot.buffer->data;
      } else if (operand.rank == 0) {
        slot = identityOf(value.merge, operand.element);
      } else {
        const int64_t bytes = bytesFrom(operand, frame);
        fill(nullptr, spare, bytes, operand.element, identityOf(value.merge, operand.element));
        slot.pointer = spare;
        spare += roundUp(bytes, kScratchAlignment);
      }
    }
    if (std::ssize(worker.carries) < plan.stageCount)
      worker.carries.resize(plan.stageCount);
    for (int stage = 0; stage < plan.stageCount; ++stage)
      worker.carries[stage].restart();
  }

  void work(int thread) {
    if (phase == 0)
      prepare(thread);
    Worker &worker = context.workers[thread];
    const int64_t rows = frame[kRowsSlot].i64, lead = division.lead;
    const bool alone = division.threads == 1;
    const int64_t begin = alone ? 0 : division.bounds[thread], end = alone ? rows : division.bounds[thread + 1];
    if (lead < 0) {
      for (int depth = phase; depth <= (alone ? lastDepth() : phase); ++depth)
        runRows(worker, depth, begin, end);
      return;
    }
    const auto interior = [&](int depth) {
      const int64_t low = begin == 0 ? 0 : std::min(begin + depth * lead, end);
      return std::pair{low, end == rows ? end : std::max(end - depth * lead, low)};
    };
    if (phase > 0) {
      runRows(worker, phase, begin, interior(phase).first);
      runRows(worker, phase, interior(phase).second, end);
      return;
    }
    for (int64_t front = begin; front < end + lastDepth() * lead; front += division.tileRows) {
      for (int depth = 0; depth <= lastDepth(); ++depth) {
        const auto [low, high] = interior(depth);
        const int64_t first = front - depth * lead;
        runRows(worker, depth, std::max(first, low), std::min(first + division.tileRows, high));
      }
    }
  }

  void runRows(Worker &worker, int depth, int64_t begin, int64_t end) const {
    for (; begin < end; begin += division.tileRows)
      runTile(worker, depth, begin, std::min(begin + division.tileRows, end));
  }

  void runTile(Worker &worker, int depth, int64_t begin, int64_t end) const {
    Slot *own = worker.frame.data();
    auto spare = reinterpret_cast<uintptr_t>(worker.scratch.data());
    for (const PlannedValue &value : plan.values()) {
      if (value.byRows == 0 || value.storage == Storage::Input || plan.stages()[value.stage].depth != depth ||
          (value.storage == Storage::Stored && !needsFill(value)))
        continue;
      const int64_t rowBytes = bytesFrom(value.operand, own, 1);
      Slot &slot = own[value.operand.slot];
      if (value.storage == Storage::Tile) {
        // Stages number rows as in the whole array, so it appears to start before the scratch.
        slot.i64 = static_cast<int64_t>(spare - begin * rowBytes);
        spare += roundUp(rowBytes * division.tileRows, kScratchAlignment);
      }
      if (needsFill(value))
        fill(nullptr, rowAt(slot, begin, rowBytes), (end - begin) * rowBytes, value.operand.element,
             own[value.startSlot]);
    }
    for (const PlannedStage &stage : plan.stages()) {
      if (stage.depth != depth || isIdle(stage))
        continue;
      if (stage.kind <= Kind::Contraction) {
        reinterpret_cast<StageCode *>(own[stage.slot].pointer)(own, begin, end);
      } else if (stage.kind == Kind::Product) {
        const std::span<const Operand> vectors = plan.operands(stage);
        static_cast<const SparseLayout *>(own[stage.slot].pointer)
            ->multiply(own[vectors[0].slot].pointer, own[vectors[1].slot].pointer, begin, end,
                       worker.carries[&stage - plan.stages().data()]);
      } else {
        callRoutine(worker, stage, begin, end);
      }
    }
  }

  static void *rowAt(Slot array, int64_t row, int64_t rowBytes) {
    array.i64 += row * rowBytes;
    return array.pointer;
  }

  void callRoutine(Worker &worker, const PlannedStage &stage, int64_t begin, int64_t end) const {
    worker.slices = worker.frame;
    worker.views.clear();
    for (const Operand &operand : plan.operands(stage)) {
      Slot *slots = operand.rank > 0 ? worker.slices.data() : worker.frame.data();
      if (stage.kind == Kind::RowRoutine && operand.rank > 0) {
        slots[operand.slot].pointer = rowAt(worker.frame[operand.slot], begin, bytesFrom(operand, slots, 1));
        slots[operand.slot + 1].i64 = end - begin;
      }
      worker.views.push_back(viewOf(operand, slots));
    }
    reinterpret_cast<Routine *>(frame[stage.slot].pointer)(worker.views.data(), worker.views.data() + stage.inputs,
                                                           static_cast<Team *>(worker.frame[kTeamSlot].pointer));
  }

  /// Joins the threads' parts in a fixed order.
  void collect() {
    Slot *first = context.workers[0].frame.data();
    for (const PlannedValue &value : plan.values()) {
      for (int thread = 1; thread < division.threads && value.merge != Merge::None; ++thread)
        merge(&context.team, value.merge, viewOf(value.operand, first),
              viewOf(value.operand, context.workers[thread].frame.data()).data);
      if (value.operand.rank == 0)
        frame[value.operand.slot] = first[value.operand.slot];
    }
  }

  Context &context;
  const SweepPlan &plan;
  Slot *frame;
  Division division;
  int64_t privateBytes = 0;
  int phase = 0;
};

} // namespace

void sdlc_rt_sweep(Context *context, const SweepPlan *plan, Slot *frame) { Sweep(*context, *plan, frame).run(); }

} // namespace sdlc::rt
