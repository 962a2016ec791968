#pragma once

#include "test/generator/scope.h"

/// Each traces one kind of operation on terms of the scope, or gives nothing if none suits it.
namespace sdlc::generator {

using Result = std::optional<Term>;
using Operation = Result (*)(Scope &);

/// A term with at least one axis.
inline Term pickArray(Scope &scope) {
  return *scope.pick([](const Term &term) { return term.rank() > 0; });
}
inline bool fits(const Shape &shape) { return shape.size() <= kHighestRank && mostElements(shape) <= kMostElements; }

/// Element-wise functions, reductions and products.
std::vector<Operation> arithmeticOperations();
/// Slices, stencils, changes of shape, gathers, scatters and sorts.
std::vector<Operation> movementOperations();
/// What the iterations of solvers consist of.
std::vector<Operation> solverOperations();

/// A stencil that keeps the shape, with zeros or the other end beyond each edge.
Result edgedStencil(Scope &scope);
/// The sum of shifted copies of the interior of `term`, whose subscripts are put in `interior`.
Term stencil(Scope &scope, const Term &term, std::vector<core::Subscript> &interior);
/// The scope's sparse matrix or its transpose, times `term` along its first axis, if they fit.
Result sparseProduct(Scope &scope, Term term);

} // namespace sdlc::generator
