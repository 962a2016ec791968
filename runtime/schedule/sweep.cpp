// Runs a sweep. With a lead L, a thread that owns rows [B, E) first runs depth d on [B + dL, E - dL), which needs only
// its own rows of lesser depths, tile by tile with each depth L rows behind the last. Then, one depth after another,
// all threads run what they left at their sides.
#include "runtime/schedule/arrays.h"
#include "runtime/schedule/division.h"
#include "runtime/schedule/entry_points.h"

#include <algorithm>
#include <new>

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

bool isIdle(const PlannedStage &stage, const Slot *frame) {
  return stage.kind <= Kind::Contraction && frame[stage.slot + 1].f64 == 0;
}

bool needsFill(const SweepPlan &plan, const PlannedValue &value, const Slot *frame) {
  return value.start == Start::Filled ||
         (value.start == Start::FilledIfIdle && isIdle(plan.stages()[value.stage], frame));
}

void allocate(Context &context, const SweepPlan &plan, const PlannedValue &value, Slot *frame) {
  const int64_t bytes = bytesFrom(value.operand, frame);
  Buffer *donor = value.donorSlot != kNoSlot ? frame[value.donorSlot].buffer : nullptr;
  Buffer *buffer = reuseOrAcquire(context.pool, donor, bytes);
  if (buffer != donor && value.start == Start::Copied)
    copy(&context.team, buffer->data, frame[value.startSlot].buffer->data, bytes);
  frame[value.operand.slot].buffer = buffer;
  if (value.byRows == 0 && needsFill(plan, value, frame))
    fill(&context.team, buffer->data, bytes, value.operand.element, frame[value.startSlot]);
}

/// Each cache line that a worker takes from thread 0 can cost a quarter of a microsecond. A Sweep is therefore followed
/// in memory by its bounds and its frame, and refers to nothing else that changes, so all of it arrives at once.
class Sweep {
public:
  static Sweep &brief(Context &context, const SweepPlan &plan, const Slot *frame) {
    const Division division = divide(context, plan, frame);
    const auto bytes = static_cast<int64_t>(sizeof(Sweep) + (division.threads + 1 + plan.slotCount) * sizeof(Slot));
    reserve(context.briefing, std::max(bytes, kBriefingBytes));
    return *new (context.briefing.data()) Sweep(context, plan, frame, division);
  }

  void run(Slot *results) {
    team.run(division.threads, *this);
    for (int depth = 1; depth <= lastDepth() && division.threads > 1; ++depth)
      team.run(division.threads, resume);
    collect(results);
  }

  /// The first phase.
  void operator()(int thread) const {
    for (int64_t byte = kCacheLine; byte < kBriefingBytes && thread > 0; byte += kCacheLine)
      __builtin_prefetch(reinterpret_cast<const char *>(this) + byte);
    prepare(thread);
    runPhase(thread, workers[thread].phase = 0);
  }

private:
  static constexpr int64_t kCacheLine = 64, kBriefingBytes = 8 * kCacheLine;

  Sweep(Context &context, const SweepPlan &plan, const Slot *source, const Division &chosen)
      : team(context.team), workers(context.workers.data()), plan(plan), division(chosen) {
    auto *bounds = reinterpret_cast<int64_t *>(this + 1);
    std::copy_n(chosen.bounds, division.threads > 1 ? division.threads + 1 : 0, bounds);
    division.bounds = bounds;
    frame = reinterpret_cast<Slot *>(bounds + division.threads + 1);
    std::copy_n(source, plan.slotCount, frame);
    frame[kTeamSlot].pointer = division.threads == 1 ? &team : nullptr;
    for (const PlannedValue &value : plan.values()) {
      if (value.operand.rank == 0 || value.storage == Storage::Tile)
        continue;
      frame[value.operand.slot].pointer = source[value.operand.slot].buffer->data;
      if (value.merge != Merge::None && division.threads > 1)
        privateBytes += roundUp(bytesFrom(value.operand, frame), kScratchAlignment);
    }
  }

  int lastDepth() const { return plan.stages().back().depth; }

  /// Gives a worker its own frame. Thread 0 accumulates into the results, and the others into private copies.
  void prepare(int thread) const {
    Worker &worker = workers[thread];
    worker.frame.assign(frame, frame + plan.slotCount);
    reserve(worker.scratch, division.scratchBytes + (thread > 0 ? privateBytes : 0));
    char *spare = worker.scratch.data<char>() + division.scratchBytes;
    for (const PlannedValue &value : plan.values()) {
      const Operand &operand = value.operand;
      Slot &slot = worker.frame[operand.slot];
      if (thread == 0 || value.merge == Merge::None)
        continue;
      if (operand.rank == 0) {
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

  void runPhase(int thread, int phase) const {
    work(thread, phase);
    if (thread == 0 || phase < lastDepth())
      return;
    Team::Note &note = team.noteOf(thread);
    for (size_t noted = 0; const PlannedValue &value : plan.values())
      if (isNoted(value, noted))
        note[noted++] = workers[thread].frame[value.operand.slot].i64;
  }

  /// Whether a worker's part of a value goes into its note, which has `noted` parts already.
  static bool isNoted(const PlannedValue &value, size_t noted) {
    return value.merge != Merge::None && value.operand.rank == 0 && noted < std::tuple_size_v<Team::Note>;
  }

  void work(int thread, int phase) const {
    Worker &worker = workers[thread];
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
          (value.storage == Storage::Stored && !needsFill(plan, value, frame)))
        continue;
      const int64_t rowBytes = bytesFrom(value.operand, own, 1);
      Slot &slot = own[value.operand.slot];
      if (value.storage == Storage::Tile) {
        // Stages number rows as in the whole array, so it appears to start before the scratch.
        slot.i64 = static_cast<int64_t>(spare - begin * rowBytes);
        spare += roundUp(rowBytes * division.tileRows, kScratchAlignment);
      }
      if (needsFill(plan, value, frame))
        fill(nullptr, rowAt(slot, begin, rowBytes), (end - begin) * rowBytes, value.operand.element,
             own[value.startSlot]);
    }
    for (const PlannedStage &stage : plan.stages()) {
      if (stage.depth != depth || isIdle(stage, frame))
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
  void collect(Slot *results) const {
    Slot *first = workers[0].frame.data();
    for (size_t noted = 0; const PlannedValue &value : plan.values()) {
      const bool inNote = isNoted(value, noted);
      for (int thread = 1; thread < division.threads && value.merge != Merge::None; ++thread)
        merge(&team, value.merge, viewOf(value.operand, first),
              inNote ? &team.noteOf(thread)[noted] : viewOf(value.operand, workers[thread].frame.data()).data);
      noted += inNote ? 1 : 0;
      if (value.operand.rank == 0)
        results[value.operand.slot] = first[value.operand.slot];
    }
  }

  struct Resume {
    void operator()(int thread) const { sweep.runPhase(thread, ++sweep.workers[thread].phase); }
    const Sweep &sweep;
  };

  Team &team;
  Worker *workers;
  const SweepPlan &plan;
  Slot *frame; ///< Its array slots hold element pointers.
  Division division;
  int64_t privateBytes = 0;
  const Resume resume{*this};
};

} // namespace

void sdlc_rt_sweep(Context *context, const SweepPlan *plan, Slot *frame) {
  for (const PlannedValue &value : plan->values())
    if (value.storage == Storage::Stored && value.operand.rank > 0)
      allocate(*context, *plan, value, frame);
  Sweep::brief(*context, *plan, frame).run(frame);
}

} // namespace sdlc::rt
