#pragma once

#include "lowering/emit/target.h"

#include <mlir/IR/BuiltinOps.h>

namespace sdlc::lowering {

/// Replaces each kernel, whose memory is planned, by the function `sdlc_schedule_NAME` and the functions of its stages.
mlir::LogicalResult lowerToCpu(mlir::ModuleOp module, const Target &target);

} // namespace sdlc::lowering
