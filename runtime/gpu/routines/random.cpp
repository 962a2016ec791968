#include "runtime/gpu/routines/random_jobs.h"
#include "runtime/gpu/routines/routine.h"
#include "runtime/gpu/routines/sort.h"

namespace sdlc::rt::gpu {

extern "C" const Image sdlc_unit_random;

SDLC_DEFINE_GPU_ROUTINE(gamma) {
  const int64_t count = inputs[0].size();
  device.launch(sdlc_unit_random, "draw_gammas", threadForEach(device, count),
                GammaJob{inputs[0].as<double>(), inputs[1].as<double>(), outputs[0].as<double>(), count,
                         scalarOf<int64_t>(inputs[2]), scalarOf<int64_t>(inputs[3])});
}

SDLC_DEFINE_GPU_ROUTINE(shuffle) {
  const int64_t count = inputs[0].size();
  const Scratch<int64_t> partners(device, count), steps(device, count);
  sortByKey(device, inputs[0].as<int64_t>(), count, ceilLog2(integerOf(inputs[1])), partners.data(), steps.data());
  device.launch(sdlc_unit_random, "trace_shuffle", threadForEach(device, count),
                ShuffleJob{partners.data(), steps.data(), outputs[0].as<int64_t>(), count});
}

} // namespace sdlc::rt::gpu
