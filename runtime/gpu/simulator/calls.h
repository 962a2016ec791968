// The calls of runtime/gpu/driver.h, under its names. They throw a Failure where a driver returns a status.
#pragma once

#include "runtime/gpu/driver.h"
#include "runtime/gpu/simulator/settings.h"

namespace sdlc::rt::gpu::simulator {

/// Runs one call at a time, and turns a failure into a status.
driver::Status guard(void (*call)(void *), void *argument);
template <class Call> driver::Status guard(Call call) {
  return guard([](void *argument) { (*static_cast<Call *>(argument))(); }, &call);
}

namespace calls {

using driver::Address, driver::CudaContext, driver::Event, driver::Function, driver::HipProperties, driver::Module,
    driver::Status, driver::Stream;

#define SDLC_OWN(member, symbol, parameters) void member parameters;
#define SDLC_BOTH(member, cuda, hip, parameters) void member parameters;
SDLC_DRIVER_CALLS(SDLC_BOTH)
SDLC_CUDA_CALLS(SDLC_OWN)
SDLC_HIP_CALLS(SDLC_OWN)
#undef SDLC_BOTH
#undef SDLC_OWN

} // namespace calls
} // namespace sdlc::rt::gpu::simulator
