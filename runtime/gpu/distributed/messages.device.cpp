// Packs and unpacks what collectives send.
#include "runtime/gpu/distributed/message_jobs.h"
#include "runtime/gpu/routines/threads.h"

namespace sdlc::rt::gpu {
namespace {

void copyBox(BoxJob job) {
  forEachInGrid(job.count, [&](uint64_t rest) {
    int64_t from = 0, to = 0;
#pragma unroll
    for (const BoxJob::Axis &axis : job.axes) {
      const auto digit = static_cast<int64_t>(rest % axis.extent);
      rest /= axis.extent;
      from += digit * axis.fromStride;
      to += digit * axis.toStride;
    }
    job.to.setBits(to, job.from.bits(from));
  });
}

void moveSlices(SliceJob job) {
  forEachInGrid(job.outer * job.slices * job.inner, [&](int64_t number) {
    const int64_t within = number % job.inner, slice = number / job.inner;
    const int64_t row = slice / job.slices, place = job.first + slice % job.slices;
    const int64_t index = job.indices != nullptr ? job.indices[place] - job.origin : place;
    const int64_t inBlock = (row * job.blockLength + index) * job.inner + within;
    const int64_t inList = (row * job.listLength + place) * job.inner + within;
    if (job.takes)
      job.list.setBits(inList, job.block.bits(inBlock));
    else
      job.block.setWord(inBlock,
                        Combining{job.combiner, job.block.real}(job.block.word(inBlock), job.list.word(inList)));
  });
}

} // namespace

SDLC_KERNEL(copy_box, copyBox)
SDLC_KERNEL(move_slices, moveSlices)

} // namespace sdlc::rt::gpu
