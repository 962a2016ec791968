#pragma once

#include "lowering/emit/target.h"

#include <mlir/IR/BuiltinOps.h>

namespace sdlc::lowering {

/// The device code of the kernel NAME stands in the `gpu.module` of this name, followed by the suffix.
constexpr llvm::StringLiteral kImagePrefix = "sdlc_image_", kDeviceSuffix = ".device";

/// Replaces each kernel, whose launches have been outlined and whose memory has been planned, by its schedule for
/// `host` and a `gpu.module` for warps of so many lanes.
mlir::LogicalResult lowerToGpu(mlir::ModuleOp module, const Target &host, int lanes);

} // namespace sdlc::lowering
