#pragma once

#include "runtime/routines/matrices.h"

namespace sdlc::rt {

/// The flags among the inputs of `solve_triangular`.
struct Triangle {
  explicit Triangle(const View *inputs)
      : lower(integerOf(inputs[3])), unitDiagonal(integerOf(inputs[4])), transposed(integerOf(inputs[5])) {}
  bool lower, unitDiagonal, transposed;
};

/// Turns GETRF's row exchanges into the last two results of `lu`. `order` is workspace for n numbers.
void describeExchanges(const BlasInt *pivots, int64_t n, BlasInt *order, int64_t *places, int32_t *signs);

} // namespace sdlc::rt
