#pragma once

#include "runtime/gpu/routines/scatter_jobs.h"

namespace sdlc::rt::gpu {

class Device;

/// Does a job in which equal keys are neighbours.
void scatterRuns(Device &device, ScatterJob job);

} // namespace sdlc::rt::gpu
