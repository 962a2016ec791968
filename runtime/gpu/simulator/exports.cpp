// The vendor's symbols. This is the only file that is compiled for each vendor.
#include "runtime/gpu/simulator/calls.h"

namespace sdlc::rt::gpu::simulator {

const bool kIsAmd = SDLC_SIMULATES_AMD;

namespace calls {

template <auto call, class... Parameters> Status guarded(Parameters... parameters) {
  return guard([&] { call(parameters...); });
}

// A macro cannot forward a list of parameters, so each symbol resolves to an instance of that template.
#define SDLC_EXPORT(member, symbol, parameters)                                                                        \
  extern "C" [[gnu::visibility("default"), gnu::ifunc("resolve_" #symbol)]] Status symbol parameters;                  \
  extern "C" decltype(&symbol) resolve_##symbol() { return guarded<member>; }

#if SDLC_SIMULATES_AMD
#define SDLC_BOTH(member, cuda, hip, parameters) SDLC_EXPORT(member, hip, parameters)
SDLC_HIP_CALLS(SDLC_EXPORT)
#else
#define SDLC_BOTH(member, cuda, hip, parameters) SDLC_EXPORT(member, cuda, parameters)
SDLC_CUDA_CALLS(SDLC_EXPORT)
#endif
SDLC_DRIVER_CALLS(SDLC_BOTH)

} // namespace calls
} // namespace sdlc::rt::gpu::simulator
