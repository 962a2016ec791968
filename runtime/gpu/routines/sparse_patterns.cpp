#include "runtime/gpu/routines/sparse_patterns.h"

#include "runtime/core/error.h"
#include "runtime/gpu/routines/routine.h"
#include "runtime/gpu/routines/scan.h"
#include "runtime/gpu/routines/scatter.h"
#include "runtime/gpu/routines/sort.h"

#include <vector>

namespace sdlc::rt::gpu {

extern "C" const Image sdlc_unit_sparse_patterns;

namespace {

template <class Job> void launch(Device &device, const char *kernel, int64_t tasks, const Job &job) {
  device.launch(sdlc_unit_sparse_patterns, kernel, threadForEach(device, tasks), job);
}

SparsePattern patternOf(const View *operands) {
  return {operands[0].as<int64_t>(), operands[1].as<int32_t>(), operands[0].size() - 1, operands[1].size()};
}

/// Entries are complex if they have a second axis.
int partsOf(const View &entries) { return entries.rank == 2 ? 2 : 1; }

void merge(Device &device, const View *inputs, const char *kernel, int64_t tasks, MergeJob job) {
  job.a = patternOf(inputs);
  job.b = patternOf(inputs + 2);
  job.both = integerOf(inputs[4]) != 0;
  const Scratch<int64_t> shared(device, job.a.entries + 1);
  job.shared = shared.data();
  launch(device, "mark_shared", job.a.entries, job);
  prefixSums(device, job.shared, job.a.entries, job.shared);
  launch(device, kernel, tasks, job);
}

/// Lists the terms of some rows, sorts them by their places in the result, and counts or sums the runs.
void multiplyBatch(Device &device, ProductJob job, const View &result) {
  const int64_t count = job.end.term - job.begin.term, rows = job.end.row - job.begin.row, parts = job.complex ? 2 : 1;
  const bool sums = job.lengths == nullptr;
  const Scratch<int64_t> keys(device, count), sorted(device, count), order(device, sums ? count : 0);
  const ScratchNumbers terms(device, numbersOf(result), sums ? count * parts : 0);
  job.keys = keys.data();
  job.terms = terms;
  launch(device, "expand_terms", count, job);
  sortByKey(device, keys.data(), count, bitsToHold(rows * job.width), sorted.data(), sums ? order.data() : nullptr);
  const Scratch<int64_t> heads(device, count + 1);
  job.sorted = sorted.data();
  job.heads = heads.data();
  launch(device, "mark_heads", count, job);
  prefixSums(device, job.heads, count, job.heads);
  if (!sums)
    return launch(device, "count_product", rows, job);
  launch(device, "place_terms", count, job);
  scatterRuns(device, {job.keys, terms, numbersOf(result), count, parts, result.shape[0], Combiner::Add, order.data()});
}

/// A product may have far more terms than entries, so its rows are taken in batches. One row has no more terms than B
/// has entries. Only the device knows how many terms there are, so this waits for it, once or twice.
void multiply(Device &device, const View *inputs, ProductJob job, const View &result) {
  job.a = patternOf(inputs);
  job.b = patternOf(inputs + 2);
  job.width = integerOf(inputs[4]);
  const Scratch<int64_t> firstTerms(device, job.a.entries + 1);
  job.firstTerms = firstTerms.data();
  launch(device, "count_terms", job.a.entries, job);
  prefixSums(device, job.firstTerms, job.a.entries, job.firstTerms);
  const int64_t terms = device.read(job.firstTerms + job.a.entries);
  job.batchTerms = device.finestGrain() ? std::max<int64_t>(64, terms / 3) : 1 << 23;
  job.batches = std::max<int64_t>(1, sharesOf(terms, job.batchTerms));
  std::vector<ProductCut> cuts(job.batches);
  if (job.batches > 1) {
    const Scratch<ProductCut> found(device, job.batches);
    job.cuts = found.data();
    launch(device, "cut_product", job.batches, job);
    device.download(cuts.data(), job.cuts, job.batches * static_cast<int64_t>(sizeof(ProductCut)));
  }
  cuts.push_back({job.a.rows, terms});
  for (int64_t batch = 0; batch < job.batches; ++batch) {
    job.begin = cuts[batch];
    job.end = cuts[batch + 1];
    if (job.begin.row < job.end.row)
      multiplyBatch(device, job, result);
  }
}

} // namespace

void transposeSparse(Device &device, const SparsePattern &a, int64_t columns, const void *entries, int64_t entryBytes,
                     int64_t *offsets, int32_t *rows, void *moved) {
  if (a.rows > INT32_MAX)
    fail("on a GPU, work down the columns of a sparse matrix takes fewer than 2^31 rows, but it has {}", a.rows);
  const Scratch<int32_t> sorted(device, a.entries);
  const Scratch<int64_t> order(device, a.entries);
  sortByKey(device, numbersOf(a.columns), a.entries, ceilLog2(columns), sorted.data(), order.data());
  const auto bytes = static_cast<int32_t>(std::min<int64_t>(entryBytes, 8));
  const MovedEntries moves{{const_cast<void *>(entries), bytes, false}, {moved, bytes, false}, entryBytes > 8 ? 2 : 1};
  launch(device, "transpose_pattern", std::max(columns + 1, a.entries),
         TransposeJob{a, moves, sorted.data(), order.data(), columns, offsets, rows});
}

SDLC_DEFINE_GPU_ROUTINE(segment_numbers) {
  const SparsePattern segments{inputs[0].as<int64_t>(), nullptr, inputs[0].size() - 1, outputs[0].size()};
  launch(device, "number_segments", segments.entries, SegmentJob{segments, outputs[0].as<int64_t>()});
}

SDLC_DEFINE_GPU_ROUTINE(sparse_transpose) {
  const View &entries = inputs[2];
  transposeSparse(device, patternOf(inputs), outputs[0].size() - 1, entries.data,
                  bytesOf(entries.element) * partsOf(entries), outputs[0].as<int64_t>(), outputs[1].as<int32_t>(),
                  outputs[2].data);
}

SDLC_DEFINE_GPU_ROUTINE(sparse_take) {
  const SparsePattern taken{inputs[4].as<int64_t>(), nullptr, inputs[4].size() - 1, outputs[0].size()};
  const MovedEntries entries{numbersOf(inputs[2]), numbersOf(outputs[1]), partsOf(inputs[2])};
  launch(device, "take_rows", taken.entries,
         TakeJob{patternOf(inputs), taken, entries, inputs[3].as<int64_t>(), outputs[0].as<int32_t>()});
}

SDLC_DEFINE_GPU_ROUTINE(sparse_merge_count) {
  merge(device, inputs, "count_merged", outputs[0].size(), {.lengths = outputs[0].as<int64_t>()});
}

SDLC_DEFINE_GPU_ROUTINE(sparse_merge) {
  merge(device, inputs, "merge_patterns", inputs[1].size() + inputs[3].size(),
        {.columns = outputs[0].as<int32_t>(), .ofA = outputs[1].as<int64_t>(), .ofB = outputs[2].as<int64_t>()});
}

SDLC_DEFINE_GPU_ROUTINE(sparse_product_count) {
  if (outputs[0].size() > 0)
    multiply(device, inputs, {.lengths = outputs[0].as<int64_t>()}, outputs[0]);
}

SDLC_DEFINE_GPU_ROUTINE(sparse_product) {
  const View &entries = outputs[1];
  if (entries.size() == 0)
    return;
  device.fill(entries.data, 0, entries.size() * bytesOf(entries.element));
  multiply(device, inputs,
           {.aEntries = numbersOf(inputs[6]),
            .bEntries = numbersOf(inputs[7]),
            .complex = partsOf(entries) == 2,
            .offsets = inputs[5].as<int64_t>(),
            .columns = outputs[0].as<int32_t>()},
           entries);
}

} // namespace sdlc::rt::gpu
