#pragma once

#include "lowering/emit/machine_code.h"
#include "lowering/gpu/device_code.h"

namespace sdlc::lowering {

/// Takes a module from `lowerToGpu` through the vendor's dialect and LLVM. An object is the host's, with the device
/// code inside; the other forms show the device code alone.
mlir::LogicalResult writeGpuCode(mlir::ModuleOp module, const Target &host, const GpuTarget &target, CodeForm form,
                                 llvm::raw_pwrite_stream &output);

} // namespace sdlc::lowering
