// The routines of runtime/sstep/chebyshev.cpp. Any of their scalars may be on the device.

#include "runtime/gpu/routines/chebyshev_jobs.h"
#include "runtime/gpu/routines/routine.h"

namespace sdlc::rt::gpu {

extern "C" const Image sdlc_unit_chebyshev;

namespace {

BasisScalars basisOf(const View &chains, const View *rest) {
  return {scalarOf<int64_t>(chains), scalarOf<int64_t>(rest[0]), scalarOf<double>(rest[1]), scalarOf<double>(rest[2]),
          scalarOf<int64_t>(rest[3])};
}

ritz::Products productsOf(const View &matrix) { return {matrix.as<double>(), matrix.shape[1], false}; }

} // namespace

SDLC_DEFINE_GPU_ROUTINE(shift_chains) {
  const int64_t count = outputs[0].size();
  device.launch(sdlc_unit_chebyshev, "shift_chains", threadForEach(device, count),
                ShiftJob{inputs[0].as<double>(), outputs[0].as<double>(), count, scalarOf<int64_t>(inputs[2]),
                         basisOf(inputs[1], inputs + 3)});
}

SDLC_DEFINE_GPU_ROUTINE(widen_interval) {
  device.launch(sdlc_unit_chebyshev, "widen_interval", {1},
                WidenJob{productsOf(inputs[0]), productsOf(inputs[1]), scalarOf<int64_t>(inputs[2]),
                         scalarOf<int64_t>(inputs[3]), basisOf(inputs[4], inputs + 5), scalarOf<double>(inputs[9]),
                         scalarOf<double>(inputs[10]), outputs[0].as<double>()});
}

} // namespace sdlc::rt::gpu
