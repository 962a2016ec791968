#include "runtime/gpu/routines/random_jobs.h"
#include "runtime/gpu/routines/threads.h"
#include "runtime/routines/gamma.h"

namespace sdlc::rt::gpu {
namespace {

struct DeviceMath {
  static double log(double x) { return gpu::log(x); }
  static double pow(double x, double y) { return gpu::pow(x, y); }
};

SDLC_INLINE void drawGammas(GammaJob job) {
  forEachInGrid(job.count, [&](int64_t i) {
    job.variates[i] =
        settleGamma<DeviceMath>(job.shapes[i], job.attempts[i], GammaStream(job.key.get(), job.draw.get(), i));
  });
}

/// All steps of Fisher and Yates's shuffle at once. A step picks its partner's own number, unless an earlier step s had
/// the same partner and left there what place s then held. That in turn is s, unless an earlier step had the partner s.
/// With random partners, such chains are about as long as a logarithm at worst.
SDLC_INLINE void traceShuffle(ShuffleJob job) {
  forEachInGrid(job.count, [&](int64_t i) {
    int64_t pick = job.partners[i];
    for (int64_t end = i; end > 0 && job.partners[end - 1] == pick;) {
      pick = job.steps[end - 1];
      end = bisect(0, end, [&](int64_t other) { return job.partners[other] <= pick; });
    }
    job.picks[job.steps[i]] = pick;
  });
}

} // namespace

SDLC_KERNEL(draw_gammas, drawGammas)
SDLC_KERNEL(trace_shuffle, traceShuffle)

} // namespace sdlc::rt::gpu
