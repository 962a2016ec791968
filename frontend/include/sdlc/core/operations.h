#pragma once

#include "sdlc/core/builder.h"
#include "sdlc/core/elementwise.h"

/// Whole-array operations that others build on. They check their operands, and axes may be negative.
namespace sdlc::core {

using Axes = std::vector<int>;
Axes allAxes(int rank);

/// The value that leaves others unchanged under a combiner.
Value identityOf(Combiner combiner, DType type);
/// Combines along `axes` in the type of `x`. With Min and Max, an empty axis gives the identity.
Value reduce(Combiner combiner, Value x, const Axes &axes, bool keepDims = false);

// As in NumPy. `max`, `min`, `argmax` and `argmin` refuse an empty axis.
Value sum(Value x, const Axes &axes, bool keepDims = false);
Value prod(Value x, const Axes &axes, bool keepDims = false);
Value max(Value x, const Axes &axes, bool keepDims = false);
Value min(Value x, const Axes &axes, bool keepDims = false);
Value all(Value x, const Axes &axes, bool keepDims = false);
Value any(Value x, const Axes &axes, bool keepDims = false);
Value mean(Value x, const Axes &axes, bool keepDims = false);
Value count_nonzero(Value x, const Axes &axes, bool keepDims = false);
Value logsumexp(Value x, const Axes &axes, bool keepDims = false);
Value argmax(Value x, const Axes &axes, bool keepDims = false);
Value argmin(Value x, const Axes &axes, bool keepDims = false);
Value var(Value x, const Axes &axes, bool keepDims, Value correction);

Value matmul(Value a, Value b);
Value matmul(const SparseValue &A, Value b);
Value matmul(Value a, const SparseValue &B);
/// The sum of all products of two arrays of one shape.
Value inner(Value a, Value b);
Value vecdot(Value a, Value b, int axis);
Value tensordot(Value a, Value b, const Axes &axesOfA, const Axes &axesOfB);
Value einsum(const std::string &subscripts, const Values &operands);

/// Swaps the last two axes.
Value transpose(Value x);
Value permuteDims(Value x, const Axes &order);
Value moveAxes(Value x, const Axes &sources, const Axes &destinations);
Value moveAxis(Value x, int source, int destination);
/// One extent may be the constant -1.
Value reshape(Value x, Values shape);
Value flatten(Value x);
Value expandDims(Value x, int axis);
Value broadcastTo(Value x, const Values &shape);
Value concat(const Values &arrays, int axis = 0);
Value take(Value x, Value indices, int axis);
Value takeAlongAxis(Value x, Value indices, int axis);
Value eye(DType type, Value rows, Value columns, Value diagonal);
Value tril(Value x, Value diagonal);
Value triu(Value x, Value diagonal);

Value stack(const Values &arrays, int axis = 0);
Value hstack(const Values &arrays);
Value vstack(const Values &arrays);
Value columnStack(const Values &arrays);
/// The axes are those of the result.
Value expandDims(Value x, const Axes &axes);
Value squeeze(Value x, const Axes &axes);
Value flip(Value x, const Axes &axes);
Value roll(Value x, const Values &shifts, const Axes &axes);
Value tile(Value x, const Values &repetitions);
/// `counts` is a scalar.
Value repeat(Value x, Value counts, int axis);
/// `widths` holds a width before and a width after, for each axis in turn.
Value pad(Value x, const Values &widths, const std::string &mode, Value constant);
Value diff(Value x, int order, int axis);
/// Along the last two axes.
Value diagonal(Value x, Value offset);
/// The matrix with the vector `x` on a diagonal.
Value diagonalMatrix(Value x, Value offset);
Value arange(DType type, Value start, Value stop, Value step);
Value linspace(DType type, Value start, Value stop, Value count, bool endpoint);
Values meshgrid(const Values &vectors, const std::string &indexing);

/// Whether two arrays of one rank have the same shape and elements.
Value arrayEqual(Value a, Value b);
/// Of an array that is sorted along `axis`.
Value quantile(Value sorted, Value q, int axis);
/// NumPy's `interp`, given for each element of `x` the position of the first larger one of `xp`.
Value interpolate(Value x, Value following, Value xp, Value fp);
/// Of two vectors. The mode is "full", "same" or "valid".
Value convolve(Value a, Value b, const std::string &mode);
/// Of two arrays of one rank.
Value kron(Value a, Value b);

/// The ascending int64 positions of the true elements of a bool vector.
Value flatNonzero(Value mask);

} // namespace sdlc::core
