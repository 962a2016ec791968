#include "runtime/gpu/routines/chebyshev_jobs.h"
#include "runtime/gpu/routines/threads.h"

namespace sdlc::rt::gpu {
namespace {

SDLC_INLINE void shiftChains(ShiftJob job) {
  forEachInGrid(job.count, [&](int64_t row) {
    job.to[row] = ritz::shiftedCoordinate(job.from, row, job.closing.get(), job.basis.get());
  });
}

/// A few hundred dependent operations, for one thread.
SDLC_INLINE void widenInterval(WidenJob job) {
  if (threadNumber() == 0)
    ritz::widenInterval(job.gram, {job.tested.data, job.tested.columns, job.transposed.get() != 0}, job.chain.get(),
                        job.basis.get(), {job.knownCentre.get(), job.knownHalf.get()}, job.result);
}

} // namespace

SDLC_KERNEL(shift_chains, shiftChains)
SDLC_KERNEL(widen_interval, widenInterval)

} // namespace sdlc::rt::gpu
