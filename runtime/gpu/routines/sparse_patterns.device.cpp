// A thread takes each entry and finds its row by bisection, so a few long rows cost no more than many short ones.

#include "runtime/gpu/routines/complex.h"
#include "runtime/gpu/routines/sparse_patterns_jobs.h"
#include "runtime/gpu/routines/threads.h"

namespace sdlc::rt::gpu {
namespace {

SDLC_INLINE int64_t segmentOf(const int64_t *offsets, int64_t segments, int64_t position) {
  return bisect(0, segments, [&](int64_t segment) { return offsets[segment + 1] <= position; });
}

SDLC_INLINE int64_t rowOf(const SparsePattern &a, int64_t entry) { return segmentOf(a.offsets, a.rows, entry); }

SDLC_INLINE void move(const MovedEntries &entries, int64_t from, int64_t to) {
  for (int part = 0; part < entries.parts; ++part)
    entries.to.setBits(to * entries.parts + part, entries.from.bits(from * entries.parts + part));
}

SDLC_INLINE void numberSegments(SegmentJob job) {
  forEachInGrid(job.segments.entries, [&](int64_t i) { job.numbers[i] = rowOf(job.segments, i); });
}

SDLC_INLINE void transpose(TransposeJob job) {
  forEachInGrid(job.width + 1, [&](int64_t column) {
    job.offsets[column] = bisect(0, job.a.entries, [&](int64_t i) { return job.sortedColumns[i] < column; });
  });
  forEachInGrid(job.a.entries, [&](int64_t i) {
    job.rows[i] = static_cast<int32_t>(rowOf(job.a, job.order[i]));
    move(job.entries, job.order[i], i);
  });
}

SDLC_INLINE void take(TakeJob job) {
  forEachInGrid(job.taken.entries, [&](int64_t i) {
    const int64_t row = rowOf(job.taken, i), source = job.a.offsets[job.picks[row]] + i - job.taken.offsets[row];
    job.columns[i] = job.a.columns[source];
    move(job.entries, source, i);
  });
}

/// Where an entry of one pattern is in another, or would be.
struct Counterpart {
  SDLC_INLINE Counterpart(const SparsePattern &own, int64_t entry, const SparsePattern &other)
      : column(own.columns[entry]) {
    const int64_t row = rowOf(own, entry), end = other.offsets[row + 1];
    place = bisect(other.offsets[row], end, [&](int64_t i) { return other.columns[i] < column; });
    present = place < end && other.columns[place] == column;
  }
  int32_t column;
  int64_t place;
  bool present;
};

SDLC_INLINE void markShared(MergeJob job) {
  forEachInGrid(job.a.entries, [&](int64_t p) { job.shared[p] = Counterpart(job.a, p, job.b).present; });
}

SDLC_INLINE void countMerged(MergeJob job) {
  forEachInGrid(job.a.rows, [&](int64_t row) {
    const int64_t begin = job.a.offsets[row], end = job.a.offsets[row + 1],
                  shared = job.shared[end] - job.shared[begin];
    job.lengths[row] = job.both ? shared : end - begin + job.b.offsets[row + 1] - job.b.offsets[row] - shared;
  });
}

/// With p entries of A and q of B before it, an entry of the union has p + q before it, less those that are shared.
SDLC_INLINE void merge(MergeJob job) {
  forEachInGrid(job.a.entries + (job.both ? 0 : job.b.entries), [&](int64_t task) {
    const bool inA = task < job.a.entries;
    const Counterpart other = inA ? Counterpart(job.a, task, job.b) : Counterpart(job.b, task - job.a.entries, job.a);
    if (inA ? job.both && !other.present : other.present)
      return;
    const int64_t p = inA ? task : other.place, q = inA ? other.place : task - job.a.entries;
    const int64_t entry = job.both ? job.shared[p] : p + q - job.shared[p];
    job.columns[entry] = other.column;
    job.ofA[entry] = inA ? p : -1;
    job.ofB[entry] = !inA || other.present ? q : -1;
  });
}

SDLC_INLINE int64_t firstTermOf(const ProductJob &job, int64_t row) { return job.firstTerms[job.a.offsets[row]]; }

SDLC_INLINE void countTerms(ProductJob job) {
  forEachInGrid(job.a.entries, [&](int64_t p) {
    job.firstTerms[p] = job.b.offsets[job.a.columns[p] + int64_t{1}] - job.b.offsets[job.a.columns[p]];
  });
}

SDLC_INLINE void cutProduct(ProductJob job) {
  forEachInGrid(job.batches, [&](int64_t batch) {
    const int64_t row = bisect(0, job.a.rows, [&](int64_t i) { return firstTermOf(job, i) < batch * job.batchTerms; });
    job.cuts[batch] = {row, firstTermOf(job, row)};
  });
}

SDLC_INLINE void expandTerms(ProductJob job) {
  forEachInGrid(job.end.term - job.begin.term, [&](int64_t i) {
    const int64_t term = job.begin.term + i, p = segmentOf(job.firstTerms, job.a.entries, term);
    const int64_t q = job.b.offsets[job.a.columns[p]] + term - job.firstTerms[p];
    job.keys[i] = (rowOf(job.a, p) - job.begin.row) * job.width + job.b.columns[q];
    if (job.complex)
      setComplex(job.terms, i, complexAt(job.aEntries, p) * complexAt(job.bEntries, q));
    else if (job.lengths == nullptr)
      job.terms.setWord(i, Combining{Combiner::Mul, job.terms.real}(job.aEntries.word(p), job.bEntries.word(q)));
  });
}

SDLC_INLINE void markHeads(ProductJob job) {
  forEachInGrid(job.end.term - job.begin.term,
                [&](int64_t i) { job.heads[i] = i == 0 || job.sorted[i] != job.sorted[i - 1]; });
}

/// The sort leaves each row's terms where they were, as a whole.
SDLC_INLINE void countProduct(ProductJob job) {
  forEachInGrid(job.end.row - job.begin.row, [&](int64_t i) {
    const auto entriesBefore = [&](int64_t row) { return job.heads[firstTermOf(job, row) - job.begin.term]; };
    job.lengths[job.begin.row + i] = entriesBefore(job.begin.row + i + 1) - entriesBefore(job.begin.row + i);
  });
}

SDLC_INLINE void placeTerms(ProductJob job) {
  forEachInGrid(job.end.term - job.begin.term, [&](int64_t i) {
    const int64_t entry = job.keys[i] = job.offsets[job.begin.row] + job.heads[i + 1] - 1;
    if (job.heads[i + 1] != job.heads[i])
      job.columns[entry] = static_cast<int32_t>(job.sorted[i] % job.width);
  });
}

} // namespace

SDLC_KERNEL(number_segments, numberSegments)
SDLC_KERNEL(transpose_pattern, transpose)
SDLC_KERNEL(take_rows, take)
SDLC_KERNEL(mark_shared, markShared)
SDLC_KERNEL(count_merged, countMerged)
SDLC_KERNEL(merge_patterns, merge)
SDLC_KERNEL(count_terms, countTerms)
SDLC_KERNEL(cut_product, cutProduct)
SDLC_KERNEL(expand_terms, expandTerms)
SDLC_KERNEL(mark_heads, markHeads)
SDLC_KERNEL(count_product, countProduct)
SDLC_KERNEL(place_terms, placeTerms)

} // namespace sdlc::rt::gpu
