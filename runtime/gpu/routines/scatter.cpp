// Scatters without atomics: the order in which values meet depends only on the keys and the extents.

#include "runtime/gpu/routines/scatter.h"

#include "runtime/gpu/routines/routine.h"
#include "runtime/gpu/routines/sort.h"

namespace sdlc::rt::gpu {

extern "C" const Image sdlc_unit_scatter;

namespace {

/// Whether comparing all pairs of keys, for each column, takes no longer than launching a sort.
bool hasFewKeys(const Device &device, const ScatterJob &job) {
  return job.count <= 4 || (!device.finestGrain() && job.count <= 256 && job.count * job.count * job.inner <= 1 << 22);
}

void scatterThroughTables(Device &device, ScatterJob job) {
  const int64_t size = job.rows * job.inner, share = device.finestGrain() ? kBlockThreads : 16 * kBlockThreads;
  job.tables = std::clamp<int64_t>(job.count * job.inner / share, 1, 512);
  const Scratch<Word> tables(device, job.tables * size);
  job.partial = tables.data();
  device.launch(sdlc_unit_scatter, "fill_tables", {job.tables}, job);
  if (job.tables > 1)
    device.launch(sdlc_unit_scatter, "join_tables", threadForEach(device, size * device.lanes()), job);
}

} // namespace

void scatterRuns(Device &device, ScatterJob job) {
  job.span = device.finestGrain() ? 4 : 32;
  const int64_t spans = sharesOf(job.count, job.span);
  const Grid grid = threadForEach(device, spans * job.inner);
  if (spans <= 1)
    return device.launch(sdlc_unit_scatter, "scatter_spans", grid, job);
  const Scratch<Word> partial(device, 2 * spans * job.inner);
  const Scratch<int64_t> keys(device, 2 * spans);
  job.partial = partial.data();
  job.partialKeys = keys.data();
  device.launch(sdlc_unit_scatter, "scatter_spans", grid, job);
  scatterRuns(device, {keys.data(), job.result.widened(partial.data()), job.result, 2 * spans, job.inner, job.rows,
                       job.combiner});
}

/// (old, keys, values, combiner) -> old, seen as rows as long as those of `values`, with row p of `values` combined
/// into row keys[p], as if for each p in order. A key of -1 is dropped. The result may be `old` itself.
SDLC_DEFINE_GPU_ROUTINE(scatter) {
  const View &result = outputs[0];
  const int64_t size = result.size(), count = inputs[1].size();
  if (size > 0 && result.data != inputs[0].data)
    device.copy(result.data, inputs[0].data, size * bytesOf(result.element));
  if (size == 0 || inputs[2].size() == 0)
    return;
  const int64_t inner = inputs[2].size() / count;
  ScatterJob job{inputs[1].as<int64_t>(),
                 numbersOf(inputs[2]),
                 numbersOf(result),
                 count,
                 inner,
                 size / inner,
                 static_cast<Combiner>(integerOf(inputs[3]))};
  if (hasFewKeys(device, job))
    return device.launch(sdlc_unit_scatter, "scatter_few", threadForEach(device, count * inner), job);
  if (size <= (device.finestGrain() ? 16 : kTableElements) && job.combiner != Combiner::Assign)
    return scatterThroughTables(device, job);
  const Scratch<int64_t> sorted(device, count), order(device, count);
  // With so many bits, -1 is no row's number.
  sortByKey(device, job.keys, count, bitsToHold(job.rows), sorted.data(), order.data());
  job.keys = sorted.data();
  job.order = order.data();
  scatterRuns(device, job);
}

} // namespace sdlc::rt::gpu
