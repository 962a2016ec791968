#include "runtime/gpu/routines/crew.h"

namespace sdlc::rt::gpu {
namespace {

SDLC_INLINE void findPhases(OrientJob job) {
  const Group group = Group::forLength(job.length);
  group.shareInGrid(job.count * job.number, [&](int64_t task, bool active) {
    const auto element = [&](int64_t i) { return get<Complex>(job.vectors, task / job.number, i, task % job.number); };
    const int64_t length = active ? job.length : 0;
    double largest = 0;
    group.forEach(0, length, [&](int64_t i) { largest = greater(largest, squared(element(i))); });
    largest = group.largest(largest);
    int64_t first = job.length - 1;
    for (int64_t i = group.lane(); i < lesser(length, first); i += group.size())
      if (squared(element(i)) >= kNearlyLargest * largest)
        first = i;
    first = group.reduce(first, lesser<int64_t>);
    if (active && group.lane() == 0)
      setComplex(job.phases, task, phaseOf(element(first)));
  });
}

SDLC_INLINE void turnColumns(const OrientJob &job, const MatrixList &list, int64_t length, bool back) {
  const bool byRows = list.columnStride < list.rowStride;
  const int64_t fast = byRows ? job.number : length, slow = byRows ? length : job.number;
  forEachInGrid(job.count * length * job.number, [&](int64_t task) {
    const int64_t line = task / fast, z = line / slow;
    const int64_t i = byRows ? line % slow : task % fast, j = byRows ? task % fast : line % slow;
    // The phase of a failed factorization is NaN.
    if (const Complex phase = complexAt(job.phases, z * job.number + j); phase.re < 1 || abs(phase.im) > 0)
      put(list, z, i, j, get<Complex>(list, z, i, j) * (back ? conj(phase) : phase));
  });
}

SDLC_INLINE void turn(OrientJob job) {
  turnColumns(job, job.vectors, job.length, true);
  turnColumns(job, job.partners, job.partnerLength, false);
}

} // namespace

SDLC_KERNEL(find_phases, findPhases)
SDLC_KERNEL(turn_vectors, turn)

} // namespace sdlc::rt::gpu
