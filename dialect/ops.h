#pragma once

#include "dialect/index_space.h"

#include <mlir/Bytecode/BytecodeOpInterface.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Dialect/Math/IR/Math.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/IR/Builders.h>
#include <mlir/IR/TypeUtilities.h>
#include <mlir/Interfaces/InferTypeOpInterface.h>
#include <mlir/Interfaces/SideEffectInterfaces.h>

#include "dialect/dialect.h.inc"
#include "dialect/enums.h.inc"
#include "dialect/interfaces.h.inc"
#define GET_TYPEDEF_CLASSES
#include "dialect/types.h.inc"
#define GET_OP_CLASSES
#include "dialect/ops.h.inc"

namespace sdlc::sdl {

inline bool isArray(mlir::Value value) { return llvm::isa<mlir::RankedTensorType>(value.getType()); }
inline int rankOf(mlir::Value value) {
  auto type = llvm::dyn_cast<mlir::RankedTensorType>(value.getType());
  return type ? static_cast<int>(type.getRank()) : 0;
}
mlir::RankedTensorType arrayType(size_t rank, mlir::Type element);

/// Whether `first` runs before `second` on every way to it.
bool precedes(mlir::Operation *first, mlir::Operation *second);

/// The value that stands for an array's extent at an op, given the checks before it; null if the IR holds none.
mlir::Value knownExtent(mlir::Value array, int axis, mlir::Operation *at);

/// "file:line: " for an op with a source line, to go before its message.
std::string sourcePrefix(mlir::Location location);

} // namespace sdlc::sdl
