#pragma once

#include <mlir/IR/TypeUtilities.h>

#include <algorithm>

namespace sdlc::lowering {

/// Of a scalar, a pointer, or one element of an array or a vector. A bool takes a byte.
inline int bytesOf(mlir::Type type) {
  const mlir::Type element = mlir::getElementTypeOrSelf(type);
  return element.isIntOrFloat() ? std::max(static_cast<int>(element.getIntOrFloatBitWidth()) / 8, 1) : 8;
}

} // namespace sdlc::lowering
