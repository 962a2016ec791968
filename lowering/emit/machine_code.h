#pragma once

#include "lowering/emit/target.h"

#include <mlir/IR/BuiltinOps.h>

namespace llvm {
class Module;
}

namespace sdlc::lowering {

/// Resources are the registers and spills of a GPU's kernels.
enum class CodeForm : uint8_t { LlvmIr, Assembly, Resources, Object };

/// From `arith`, `math`, `vector` and `scf`.
mlir::LogicalResult convertToLlvmDialect(mlir::ModuleOp module);

/// Takes the host's module through LLVM, once `complete` has added to its IR. The code is position independent.
mlir::LogicalResult writeMachineCode(mlir::ModuleOp module, const Target &target, CodeForm form,
                                     llvm::raw_pwrite_stream &output,
                                     llvm::function_ref<mlir::LogicalResult(llvm::Module &)> complete = nullptr);

} // namespace sdlc::lowering
