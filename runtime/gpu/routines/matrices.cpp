#include "runtime/gpu/routines/matrices.h"

namespace sdlc::rt::gpu {

extern "C" const Image sdlc_unit_orientation;

Matrices::Matrices(const View &view, bool complex)
    : Matrices(numbersOf(view), complex, productOf(view.shape, view.rank - complex - 2),
               view.shape[view.rank - complex - 2], view.shape[view.rank - complex - 1]) {}

int64_t BatchKernel::blocksForOneMatrix() const {
  const int64_t wanted = device.finestGrain() ? std::min<int64_t>(elements / 32, 2) : elements / (4 * kBlockThreads);
  return std::clamp<int64_t>(wanted, 1, device.residentBlocks(unit, name));
}

int64_t BatchKernel::planWholeGrid(Batch &batch) {
  batch.crew = Batch::Grid;
  batch.areas = areas.emplace(device, batch.words).data();
  return 1;
}

int64_t BatchKernel::plan(Batch &batch, bool mayShareMatrix) {
  // The grid takes one matrix after another, and its barrier is far slower than a block's.
  if (mayShareMatrix && blocksForOneMatrix() > (device.finestGrain() ? count : 2 * count + 6))
    return planWholeGrid(batch);
  const int warps = kBlockThreads / device.lanes();
  const bool fillsWarps = elements <= 2 * device.lanes() || count >= warps * device.multiprocessors();
  batch.crew = batch.words <= kSharedWords / warps && fillsWarps ? Batch::Warp : Batch::Block;
  if (batch.words <= kSharedWords)
    return device.finestGrain() ? 29 : 1 << 23; // AMD's grids have fewer than 2^32 threads.
  const int64_t step = std::min(count, 2 * device.residentBlocks(unit, name));
  batch.areas = areas.emplace(device, step * batch.words).data();
  return step;
}

Grid BatchKernel::gridOf(const Batch &batch) const {
  if (batch.crew == Batch::Grid)
    return {blocksForOneMatrix(), true};
  return {sharesOf(batch.end - batch.begin, batch.crew == Batch::Warp ? kBlockThreads / device.lanes() : 1)};
}

void orient(Device &device, OrientJob job) {
  const int64_t vectors = job.count * job.number;
  const Scratch<double> phases(device, 2 * vectors);
  job.phases = numbersOf(phases.data());
  device.launch(sdlc_unit_orientation, "find_phases",
                threadForEach(device, vectors * std::min<int64_t>(sharesOf(job.length, 4), device.lanes())), job);
  device.launch(sdlc_unit_orientation, "turn_vectors",
                threadForEach(device, vectors * std::max(job.length, job.partnerLength)), job);
}

} // namespace sdlc::rt::gpu
