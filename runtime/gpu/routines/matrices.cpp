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

Grid BatchKernel::planWholeGrid(Batch &batch) {
  batch.crew = Batch::Grid;
  batch.areas = areas.emplace(device, batch.words).data();
  return {blocksForOneMatrix(), true};
}

Grid BatchKernel::plan(Batch &batch, bool mayShareMatrix) {
  batch.end = count;
  // The grid takes one matrix after another, and its barrier is some ten times slower than a block's.
  if (mayShareMatrix && blocksForOneMatrix() > (device.finestGrain() ? count : 2 * count + 6))
    return planWholeGrid(batch);
  const int warps = kBlockThreads / device.lanes();
  if (batch.words <= kSharedWords / warps &&
      (elements <= 2 * device.lanes() || count >= warps * device.multiprocessors())) {
    batch.crew = Batch::Warp;
    return blockForEach(device, sharesOf(count, warps));
  }
  batch.crew = Batch::Block;
  if (batch.words <= kSharedWords)
    return blockForEach(device, count);
  const int64_t blocks = std::min(count, device.residentBlocks(unit, name));
  batch.areas = areas.emplace(device, blocks * batch.words).data();
  return {blocks};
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
