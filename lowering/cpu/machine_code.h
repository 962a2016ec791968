#pragma once

#include "lowering/cpu/target.h"

#include <mlir/IR/BuiltinOps.h>

namespace sdlc::lowering {

enum class CodeForm : uint8_t { LlvmIr, Assembly, Object };

/// Takes a module from `lowerToCpu` through LLVM. The code is position independent.
mlir::LogicalResult writeMachineCode(mlir::ModuleOp module, const Target &target, CodeForm form,
                                     llvm::raw_pwrite_stream &output);

} // namespace sdlc::lowering
