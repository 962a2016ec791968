#pragma once

#include "sdlc/core/operations.h"

/// Sorting, searching, sets and scans, as in NumPy. NaN sorts as the largest value.
namespace sdlc::core {

Value sort(Value x, int axis, bool descending);
/// Stable in both directions.
Value argsort(Value x, int axis, bool descending);
/// The values and their positions.
Values topK(Value x, Value k, int axis, bool smallest);

/// `combiner` is Add or Mul. With `initial`, the result starts with its identity.
Value cumulative(Combiner combiner, Value x, int axis, bool initial);
/// The n + 1 bounds of consecutive segments with these n lengths.
Value offsetsOf(Value lengths);
/// For each position below the last offset, the segment that holds it.
Value segmentNumbers(Value offsets);
/// The elements of a vector at positions that are known to be in range.
Value gather(Value vector, Value positions);

/// One coordinate vector per axis.
Values nonzero(Value x);
/// Values, first positions, inverse indices and counts. Those that go unused cost nothing.
Values unique(Value x, bool mergesNaN = false);
Value searchsorted(Value sorted, Value values, bool right);
Value isin(Value x, Value members);
Value bincount(Value x, Value weights, Value minimumLength);
Value repeatEach(Value x, Value counts, int axis);

} // namespace sdlc::core
