// Where values stand, and how they pass through loops and branches.
#pragma once

#include "dialect/ops.h"

namespace sdlc::lowering {

/// Whether a value belongs to one of an op's regions, at any depth. The op's own results do not.
inline bool isDefinedIn(mlir::Operation *op, mlir::Value value) {
  return op->isAncestor(value.getParentBlock()->getParentOp());
}

/// The operands that a result of a branch or a loop, or a value that a loop carries, may have come from. Any other
/// value has none.
llvm::SmallVector<mlir::OpOperand *> sourcesOf(mlir::Value value);

} // namespace sdlc::lowering
