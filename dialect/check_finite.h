#pragma once

#include <mlir/Dialect/Func/IR/FuncOps.h>

namespace sdlc::sdl {

/// Makes a freshly traced kernel fail at the first input or operation that holds a NaN or an infinity. Values that
/// only reach the branches of a selection are let through, because the branch that it discards may hold anything.
void insertFiniteChecks(mlir::func::FuncOp kernel);

} // namespace sdlc::sdl
