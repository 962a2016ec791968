#include "runtime/gpu/device/intrinsics.h"

SDLC_DEVICE_FUNCTION void sdlc_device_sync_grid(sdlc::rt::gpu::Workspace *workspace) { syncGrid(workspace); }
