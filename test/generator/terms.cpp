#include "test/generator/terms.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace sdlc::generator {

Axis newAxis(Value extent, int64_t lowest, int64_t highest) {
  return std::make_shared<AxisFacts>(AxisFacts{extent, lowest, highest});
}

Axis unitAxis() { return newAxis(core::cast(1, DType::Int64), 1, 1); }

double mostElements(const Shape &shape) {
  double count = 1;
  for (const Axis &axis : shape)
    count *= static_cast<double>(std::max<int64_t>(axis->highest, 1));
  return count;
}

Values extentsOf(const Shape &shape) {
  Values extents;
  for (const Axis &axis : shape)
    extents.push_back(axis->extent);
  return extents;
}

// Half of what the significand holds, which leaves room for the multiple of a prime in `limited`.
double exactBound(DType type) { return type == DType::Float32 ? 0x1p23 : type == DType::Float64 ? 0x1p52 : INFINITY; }

Term limited(const Term &term, double bound) {
  if (term.bound <= bound)
    return term;
  int prime = 3;
  for (int larger : {13, 61, 251})
    prime = larger <= bound ? larger : prime;
  const Value x = term.value;
  return {core::isFloating(term.dtype()) ? x - prime * core::round(x / prime) : x % prime - prime / 2, term.shape,
          static_cast<double>(prime)};
}

Term converted(const Term &term, DType type) {
  if (term.dtype() == type)
    return term;
  if (type == DType::Bool)
    return {term.value > 0, term.shape, 1};
  const Term small = limited(term, std::min(exactBound(type), 0x1p30));
  return {core::cast(small.value, type), term.shape, small.bound};
}

void limitFactors(Term &a, Term &b, double count) {
  const double room = exactBound(a.dtype()) / count;
  Term &larger = a.bound > b.bound ? a : b, &smaller = a.bound > b.bound ? b : a;
  smaller = limited(smaller, std::sqrt(room));
  if (std::isfinite(room))
    larger = limited(larger, room / smaller.bound);
}

Shape broadcastShape(const Shape &a, const Shape &b) {
  Shape shape = a.size() >= b.size() ? a : b;
  const Shape &other = a.size() >= b.size() ? b : a;
  for (size_t k = 1; k <= other.size(); ++k)
    if (Axis &axis = shape[shape.size() - k]; isUnit(axis))
      axis = other[other.size() - k];
  return shape;
}

Term sumOf(const Term &a, const Term &b, bool subtract) {
  const double half = exactBound(a.dtype()) / 2;
  const Term x = limited(a, half), y = limited(converted(b, a.dtype()), half);
  return {subtract ? x.value - y.value : x.value + y.value, broadcastShape(a.shape, b.shape), x.bound + y.bound};
}

Term productOf(Term a, Term b) {
  b = converted(b, a.dtype());
  limitFactors(a, b, 1);
  return {a.value * b.value, broadcastShape(a.shape, b.shape), a.bound * b.bound};
}

std::pair<Shape, double> reducedShape(const Shape &shape, const core::Axes &axes, bool keepDims) {
  Shape kept, combined;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const bool reduced = std::ranges::count(axes, static_cast<int>(axis)) > 0;
    (reduced ? combined : kept).push_back(shape[axis]);
    if (reduced && keepDims)
      kept.push_back(unitAxis());
  }
  return {kept, mostElements(combined)};
}

Term summed(const Term &term, const core::Axes &axes, bool keepDims) {
  if (axes.empty())
    return term;
  const auto [shape, count] = reducedShape(term.shape, axes, keepDims);
  const Term small = limited(term, exactBound(term.dtype()) / count);
  return {core::sum(small.value, axes, keepDims), shape, small.bound * count};
}

Term permuted(const Term &term, const core::Axes &order) {
  if (std::ranges::is_sorted(order))
    return term;
  Shape shape;
  for (int axis : order)
    shape.push_back(term.shape[axis]);
  return {core::permuteDims(term.value, order), shape, term.bound};
}

Term expanded(const Term &term, int axis) {
  Term result{core::expandDims(term.value, axis), term.shape, term.bound};
  result.shape.insert(result.shape.begin() + axis, unitAxis());
  return result;
}

Term ramp(const Axis &axis) {
  return {core::tabulate({axis->extent}, [](const Values &i) { return i[0]; }), {axis}, mostElements({axis})};
}

core::Subscript sliceOf(Value start, Value stop, Value step) {
  const auto index = [](Value bound) { return bound.isNull() ? bound : core::cast(bound, DType::Int64); };
  return {core::Subscript::Kind::Slice, {}, index(start), index(stop), index(step)};
}

std::vector<core::Subscript> onAxis(int axis, const core::Subscript &subscript) {
  std::vector subscripts(axis, sliceOf());
  subscripts.push_back(subscript);
  return subscripts;
}

Term sliced(const Term &term, int axis, const core::Subscript &slice, Axis known) {
  Term result{core::read(core::select(term.value, onAxis(axis, slice))), term.shape, term.bound};
  const Axis &parent = term.shape[axis];
  result.shape[axis] =
      known ? known
            : std::make_shared<AxisFacts>(AxisFacts{result.value.extent(axis), 0, parent->highest, parent, slice});
  return result;
}

std::vector<int> matchAxes(const Term &term, const Shape &shape) {
  std::vector<int> sources(shape.size(), -1);
  for (size_t k = 0; k < shape.size(); ++k)
    for (int axis = 0; axis < term.rank() && sources[k] < 0; ++axis)
      if ((term.shape[axis] == shape[k] || term.shape[axis] == shape[k]->parent) && !std::ranges::count(sources, axis))
        sources[k] = axis;
  return sources;
}

Term arranged(Term term, const Shape &shape) {
  const std::vector<int> sources = matchAxes(term, shape);
  core::Axes order, spare;
  for (size_t k = 0; k < shape.size(); ++k) {
    if (sources[k] >= 0 && term.shape[sources[k]] != shape[k])
      term = sliced(term, sources[k], shape[k]->slice, shape[k]);
    if (sources[k] >= 0)
      order.push_back(
          static_cast<int>(std::ranges::count_if(sources, [&](int s) { return s >= 0 && s < sources[k]; })));
  }
  for (int axis = 0; axis < term.rank(); ++axis)
    if (!std::ranges::count(sources, axis))
      spare.push_back(axis);
  term = permuted(summed(term, spare), order);
  const auto first = std::ranges::find_if(sources, [](int source) { return source >= 0; });
  for (auto source = first; source != sources.end(); ++source)
    if (*source < 0)
      term = expanded(term, static_cast<int>(source - first));
  return term;
}

Term spread(Term term, const Shape &shape) {
  while (term.rank() < std::ssize(shape))
    term = expanded(term, 0);
  for (size_t k = 0; k < shape.size(); ++k) {
    if (isUnit(term.shape[k]) && !isUnit(shape[k])) {
      Term steps = ramp(shape[k]);
      while (steps.rank() < std::ssize(shape) - static_cast<int>(k))
        steps = expanded(steps, 1);
      term = sumOf(term, steps, k % 2 == 1);
    }
  }
  return {term.value, shape, term.bound};
}

} // namespace sdlc::generator
