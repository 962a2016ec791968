#pragma once

#include "dialect/ops.h"

namespace sdlc::lowering {

/// "file:line", or nothing.
inline std::string sourceLine(mlir::Location location) {
  return llvm::StringRef(sdl::sourcePrefix(location)).rtrim(": ").str();
}

} // namespace sdlc::lowering
