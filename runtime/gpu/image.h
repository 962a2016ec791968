// The device code that a binary embeds. The compiler builds these structs as constants.
#pragma once

#include <cstdint>

namespace sdlc::rt::gpu {

enum class Platform : int32_t { Cuda, Hip, CudaSimulator, HipSimulator };

/// What a driver loads as a module.
struct Binary {
  const char *chip; ///< "sm_90" for a cubin, "compute_80" for PTX, "gfx942" for a code object, "sim" for a simulator.
  const void *bytes;
};

/// The kernels of one source, for several chips. `sdlc_image_NAME` is a kernel's, and `sdlc_unit_NAME` that of one of
/// the runtime's device files.
struct Image {
  Platform platform;
  int32_t count;
  const Binary *binaries;
};

} // namespace sdlc::rt::gpu
