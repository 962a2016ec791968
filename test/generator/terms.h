#pragma once

#include "sdlc/core/indexing.h"
#include "sdlc/core/operations.h"

#include <memory>

/// Every value of a generated program is an integer, and carries a bound that proves it exact in its type. No order
/// of summation or contraction can then change a result, so targets must agree exactly and take the same branches.
namespace sdlc::generator {

using core::DType;
using core::Value;
using core::Values;

struct AxisFacts;
/// Two equal pointers stand for extents that are equal on every run.
using Axis = std::shared_ptr<const AxisFacts>;
using Shape = std::vector<Axis>;

struct AxisFacts {
  Value extent;
  int64_t lowest, highest;
  /// Where set, this axis is that slice of the parent.
  Axis parent;
  core::Subscript slice;
};

Axis newAxis(Value extent, int64_t lowest, int64_t highest);
/// Whether an axis is known to be 1 while tracing, so that it broadcasts.
inline bool isUnit(const Axis &axis) { return axis->extent.is(1); }
Axis unitAxis();
double mostElements(const Shape &shape);
Values extentsOf(const Shape &shape);

struct Term {
  Value value;
  Shape shape;
  double bound; ///< On the elements' magnitude.

  int rank() const { return static_cast<int>(shape.size()); }
  DType dtype() const { return value.dtype(); }
};

/// The largest bound for results of a type. Integers have none, since they wrap around alike in any order.
double exactBound(DType type);
/// The term itself if it is within `bound`, and otherwise its residue modulo a prime, which is.
Term limited(const Term &term, double bound);
Term converted(const Term &term, DType type);
/// Limits two factors so that a sum of `count` of their products is exact.
void limitFactors(Term &a, Term &b, double count);

// One operand's shape covers the other's, whose type is converted to that of `a`.
Term sumOf(const Term &a, const Term &b, bool subtract = false);
Term productOf(Term a, Term b);
Shape broadcastShape(const Shape &a, const Shape &b);

/// The shape that is left by a reduction, and the most elements that it combines.
std::pair<Shape, double> reducedShape(const Shape &shape, const core::Axes &axes, bool keepDims);
Term summed(const Term &term, const core::Axes &axes, bool keepDims = false);
Term permuted(const Term &term, const core::Axes &order);
Term expanded(const Term &term, int axis);
/// 0, 1, 2 and so on.
Term ramp(const Axis &axis);

core::Subscript sliceOf(Value start = {}, Value stop = {}, Value step = {});
/// Subscripts that take all of the earlier axes, and `subscript` of this one.
std::vector<core::Subscript> onAxis(int axis, const core::Subscript &subscript);
/// A slice along one axis, which becomes `known` if that is given.
Term sliced(const Term &term, int axis, const core::Subscript &slice, Axis known = nullptr);

/// For each axis of `shape`, the axis of `term` that is the same or its parent, or -1.
std::vector<int> matchAxes(const Term &term, const Shape &shape);
/// `term` made to broadcast against `shape`: matching axes are sliced and moved, and the others are summed.
Term arranged(Term term, const Shape &shape);
/// A term that broadcasts against `shape`, plus a ramp along each axis that it lacks.
Term spread(Term term, const Shape &shape);

} // namespace sdlc::generator
