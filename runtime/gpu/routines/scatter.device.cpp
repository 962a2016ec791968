#include "runtime/gpu/routines/scatter_jobs.h"
#include "runtime/gpu/routines/threads.h"

namespace sdlc::rt::gpu {
namespace {

SDLC_INLINE Combining combiningOf(const ScatterJob &job) { return {job.combiner, job.result.real}; }

SDLC_INLINE void join(const ScatterJob &job, int64_t element, Word value) {
  job.result.setWord(element, combiningOf(job)(job.result.word(element), value));
}

/// The first of equal keys does the work of all.
SDLC_INLINE void scatterFew(ScatterJob job) {
  forEachInGrid(job.count * job.inner, [&](int64_t task) {
    const int64_t first = task / job.inner, column = task % job.inner, key = job.keys[first];
    bool repeated = false;
    for (int64_t p = 0; p < first; ++p)
      repeated |= job.keys[p] == key;
    if (key < 0 || repeated)
      return;
    Word total = job.result.word(key * job.inner + column);
    for (int64_t p = first; p < job.count; ++p)
      if (job.keys[p] == key)
        total = combiningOf(job)(total, job.values.word(p * job.inner + column));
    job.result.setWord(key * job.inner + column, total);
  });
}

/// Each warp combines its share of the values in a table of its own, and each block leaves the total of its tables.
SDLC_INLINE void fillTables(ScatterJob job) {
  SDLC_SHARED(tables, Word[kBlockWarps][kTableElements]);
  const Combining combine = combiningOf(job);
  const int size = static_cast<int>(job.rows * job.inner);
  const int64_t total = job.count * job.inner;
  Word *table = tables[warpNumber()];
  for (int slot = laneNumber(); slot < size; slot += kLanes)
    table[slot] = combine.identity();
  for (int64_t i = gridThreadNumber(); i - laneNumber() < total; i += gridThreadCount()) {
    const int64_t p = job.inner == 1 ? i : i / job.inner, key = i < total ? job.keys[p] : -1;
    Word value = i < total ? job.values.word(i) : 0;
    const int slot = key < 0 ? size : static_cast<int>(key * job.inner + (i - p * job.inner));
    // The lanes with one slot form a list. Each step doubles the stretch of it that a lane has combined.
    const LaneMask peers = peersOf(slot, ceilLog2(size + 1)), later = peers >> laneNumber() >> 1;
    int next = later == 0 || key < 0 ? -1 : laneNumber() + 1 + __builtin_ctzg(later);
    while (ballot(next >= 0) != 0) {
      const Word other = shuffle(value, greater(next, 0));
      const int beyond = shuffle(next, greater(next, 0));
      if (next >= 0)
        value = combine(value, other), next = beyond;
    }
    syncWarp();
    if (key >= 0 && (peers & earlierLanes()) == 0)
      table[slot] = combine(table[slot], value);
  }
  syncBlock();
  forEachInBlock(size, [&](int slot) {
    Word value = tables[0][slot];
    for (int warp = 1; warp < kBlockWarps; ++warp)
      value = combine(value, tables[warp][slot]);
    if (job.tables == 1)
      join(job, slot, value);
    else
      job.partial[slot * job.tables + blockNumber()] = value;
  });
}

SDLC_INLINE void joinTables(ScatterJob job) {
  const Combining combine = combiningOf(job);
  const Group group = Group::forLength(job.tables);
  group.shareInGrid(job.rows * job.inner, [&](int64_t slot, bool active) {
    Word value = combine.identity();
    group.forEach(0, active ? job.tables : 0,
                  [&](int64_t table) { value = combine(value, job.partial[slot * job.tables + table]); });
    value = group.reduce(value, combine);
    if (active && group.lane() == 0)
      join(job, slot, value);
  });
}

/// A thread combines each run of equal keys in its span. The first and the last may go on in other spans, so their
/// totals are left for the next kernel, unless this span is the only one.
SDLC_INLINE void scatterSpans(ScatterJob job) {
  const Combining combine = combiningOf(job);
  forEachInGrid(sharesOf(job.count, job.span) * job.inner, [&](int64_t task) {
    const int64_t number = task / job.inner, column = task % job.inner;
    const int64_t begin = number * job.span, end = lesser(begin + job.span, job.count);
    const auto valueAt = [&](int64_t p) {
      return job.values.word((job.order != nullptr ? job.order[p] : p) * job.inner + column);
    };
    int64_t key = job.keys[begin];
    Word total = valueAt(begin);
    const auto finish = [&](bool atEdge, int side) {
      if (atEdge && job.partial != nullptr) {
        job.partial[(2 * number + side) * job.inner + column] = total;
        if (column == 0)
          job.partialKeys[2 * number + side] = key;
      } else if (key >= 0) {
        join(job, key * job.inner + column, total);
      }
    };
    bool first = true;
    for (int64_t p = begin + 1; p < end; ++p) {
      const Word value = valueAt(p);
      if (job.keys[p] == key) {
        total = combine(total, value);
        continue;
      }
      finish(first, 0);
      first = false, key = job.keys[p], total = value;
    }
    if (first && job.partial != nullptr) {
      finish(true, 0);
      total = job.combiner == Combiner::Assign ? total : combine.identity();
    }
    finish(true, 1);
  });
}

} // namespace

SDLC_KERNEL(scatter_few, scatterFew)
SDLC_KERNEL(fill_tables, fillTables)
SDLC_KERNEL(join_tables, joinTables)
SDLC_KERNEL(scatter_spans, scatterSpans)

} // namespace sdlc::rt::gpu
