// Questions that several passes ask of a map, all answered from its IndexSpace.
#pragma once

#include "dialect/ops.h"

namespace sdlc::lowering {

using namespace mlir;
using namespace sdl;

/// Whether an init is `sdl.empty` or `sdl.full`, so that its result needs no older array.
bool isFresh(Value init);
bool isZeros(Value init);

/// The op's operands, and the values that its regions use from outside.
SetVector<Value> usedValues(Operation *op);

/// Whether a check protects later `inbounds` promises or extents.
bool isGuard(Operation *op);

/// Whether an access of `op` reaches every element of its array, with a different index along each axis.
bool covers(const IndexSpace &space, const Access &access, Operation *op);

/// Whether a dense map's promises and extents follow from the extents of what it reads, so that no check protects it.
bool needsNoCheck(MapOp map, const IndexSpace &space);

/// Whether different points of a space reach different elements.
bool visitsOnce(const IndexSpace &space, const Access &access);

/// Whether a dense map assigns each element of a result once, from one point.
bool definesElements(MapOp map, const IndexSpace &space, size_t result);

/// Whether two accesses of one index space reach the same position at every point.
bool samePosition(const Access &a, const Access &b);

/// The index operands of a load or a store.
ValueRange indicesOf(const Access &access);

/// A body's arithmetic, in additions. Loads, subscripts and tests of bounds are free.
int arithmeticCost(MapOp map);

/// The two loads of a map whose only work is `result[...] += a[...] * b[...]` in floating point. A dense one may add
/// float products to doubles.
std::optional<std::array<LoadOp, 2>> factorsOf(MapOp map);

/// C(m, n) += A(m, k) B(k, n), repeated along the map's other indices: work for BLAS.
struct Contraction {
  Access a, b;
  int m = -1, n = -1, k = -1;
};
std::optional<Contraction> matchContraction(MapOp map, const IndexSpace &space);

/// Replaces a map by one without the results that nobody uses; fails if that is none or all of them.
LogicalResult dropUnusedResults(MapOp map, RewriterBase &rewriter);

/// Appends a copy of a map's body, without its stores, at the given indices. The result maps old values to new.
IRMapping cloneBody(OpBuilder &builder, MapOp map, ValueRange indices);

/// Builds the array of these extents whose elements `element` computes from their indices.
Value buildArray(OpBuilder &builder, Location location, ValueRange extents, Type type,
                 function_ref<Value(ValueRange)> element);

/// An array's extents, as values that are available at the builder's position.
SmallVector<Value> extentsOf(OpBuilder &builder, Value array);

} // namespace sdlc::lowering
