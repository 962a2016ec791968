#include "test/generator/operations.h"

#include "sdlc/core/sorting.h"

#include <algorithm>

namespace sdlc::generator {
namespace {

core::Subscript indexBy(Value index) { return {core::Subscript::Kind::Index, index}; }

/// A term, and one of its axes that is never empty.
std::optional<std::pair<Term, int>> pickFilledAxis(Scope &scope) {
  const Term x = pickArray(scope);
  const int axis = scope.dice.below(x.rank());
  return x.shape[axis]->lowest > 0 ? std::optional(std::pair{x, axis}) : std::nullopt;
}

Result slicing(Scope &scope) {
  Term x = pickArray(scope);
  for (int round = scope.dice.between(1, x.rank()); round > 0; --round) {
    const int axis = scope.dice.below(x.rank());
    x = sliced(x, axis, scope.anySlice());
  }
  return x;
}

Result reversal(Scope &scope) {
  const Term x = pickArray(scope);
  const int axis = scope.dice.below(x.rank());
  return sliced(x, axis, sliceOf({}, {}, -1), x.shape[axis]);
}

Result interiorStencil(Scope &scope) {
  std::vector<core::Subscript> interior;
  return stencil(scope, pickArray(scope), interior);
}

Result transposition(Scope &scope) {
  const Result x = scope.pick([](const Term &term) { return term.rank() > 1; });
  if (!x)
    return std::nullopt;
  if (x->rank() == 2 && scope.dice.percent(20))
    return Term{core::tril(x->value, scope.index()), x->shape, x->bound};
  return permuted(*x, x->rank() == 2 ? core::Axes{1, 0} : scope.dice.permutation(x->rank()));
}

Result reshaping(Scope &scope) {
  const Result x = scope.pick([](const Term &term) { return term.rank() > 1; });
  if (!x)
    return std::nullopt;
  Shape shape = x->shape;
  const int axis = scope.dice.below(x->rank() - 1);
  const Axis outer = shape[axis], inner = shape[axis + 1];
  if (scope.dice.percent(50)) {
    std::swap(shape[axis], shape[axis + 1]);
  } else {
    shape[axis] =
        newAxis(outer->extent * inner->extent, outer->lowest * inner->lowest, outer->highest * inner->highest);
    shape.erase(shape.begin() + axis + 1);
  }
  Term y{core::reshape(x->value, extentsOf(shape)), shape, x->bound};
  if (scope.dice.percent(50))
    return y;
  const Term changed = sumOf(y, scope.filling(shape));
  return Term{core::reshape(changed.value, extentsOf(x->shape)), x->shape, changed.bound};
}

Result concatenation(Scope &scope) {
  const Term x = pickArray(scope);
  const int axis = scope.dice.below(x.rank());
  Shape shape = x.shape, added = x.shape;
  added[axis] = scope.anyAxis();
  const auto joined = [&](Value extent) {
    return newAxis(extent, x.shape[axis]->lowest + added[axis]->lowest, x.shape[axis]->highest + added[axis]->highest);
  };
  shape[axis] = joined(x.shape[axis]->extent);
  if (!fits(shape))
    return std::nullopt;
  const Term y = converted(scope.filling(added), x.dtype());
  const Value both = core::concat({x.value, y.value}, axis);
  shape[axis] = joined(both.extent(axis));
  return Term{both, shape, std::max(x.bound, y.bound)};
}

/// An element, row or column.
Result element(Scope &scope) {
  auto picked = pickFilledAxis(scope);
  if (!picked)
    return std::nullopt;
  auto [x, axis] = *picked;
  x.value = core::read(core::select(x.value, onAxis(axis, indexBy(scope.index() % x.shape[axis]->extent))));
  x.shape.erase(x.shape.begin() + axis);
  return x;
}

Result gather(Scope &scope) {
  const auto picked = pickFilledAxis(scope);
  if (!picked)
    return std::nullopt;
  const auto &[x, axis] = *picked;
  Shape shape = x.shape;
  shape[axis] = scope.anyAxis();
  if (!fits(shape))
    return std::nullopt;
  if (scope.dice.percent(25))
    return Term{core::takeAlongAxis(x.value, scope.positions(x.shape[axis], shape).value, axis), shape, x.bound};
  return Term{core::take(x.value, scope.positions(x.shape[axis], {shape[axis]}).value, axis), shape, x.bound};
}

Result masking(Scope &scope) {
  Term x = pickArray(scope);
  x.value = core::read(core::select(x.value, {indexBy(scope.filling({x.shape[0]}).value > 0)}));
  x.shape[0] = newAxis(x.value.extent(0), 0, x.shape[0]->highest);
  return x;
}

Result scatter(Scope &scope) {
  using enum core::Combiner;
  const auto picked = pickFilledAxis(scope);
  if (!picked)
    return std::nullopt;
  const int axis = picked->second;
  const double half = exactBound(picked->first.dtype()) / 2;
  const Term x = limited(picked->first, half);
  Shape shape = x.shape;
  shape[axis] = scope.anyAxis();
  if (!fits(shape))
    return std::nullopt;
  const double count = mostElements({shape[axis]});
  const Term where = scope.positions(x.shape[axis], {shape[axis]});
  const Term values = limited(converted(scope.partner(shape), x.dtype()), half / count);
  const core::Selection *selection = core::select(x.value, onAxis(axis, indexBy(where.value)));
  return Term{core::write(selection, x.value, scope.dice.among({Assign, Add, Add, Min, Max}), values.value), x.shape,
              x.bound + count * values.bound};
}

Result scanOrSort(Scope &scope) {
  Term x = pickArray(scope);
  const int axis = scope.dice.percent(75) ? x.rank() - 1 : scope.dice.below(x.rank());
  const double count = mostElements({x.shape[axis]});
  const bool descending = scope.dice.percent(30);
  switch (scope.dice.below(5)) {
  case 4: {
    const int64_t most = std::min<int64_t>(x.shape[axis]->highest, scope.dice.between(1, 5));
    const Value k = core::minimum(x.shape[axis]->extent, most);
    const bool positions = scope.dice.percent(50);
    x.value = core::topK(x.value, k, axis, descending)[positions ? 1 : 0];
    x.shape[axis] = newAxis(x.value.extent(axis), std::min<int64_t>(x.shape[axis]->lowest, 1), most);
    return Term{x.value, x.shape, positions ? count : x.bound};
  }
  case 0:
    return Term{core::sort(x.value, axis, descending), x.shape, x.bound};
  case 1:
    return Term{core::argsort(x.value, axis, descending), x.shape, count};
  default:
    x = limited(x, exactBound(x.dtype()) / count);
    return Term{core::cumulative(core::Combiner::Add, x.value, axis, false), x.shape, x.bound * count};
  }
}

Result rolling(Scope &scope) {
  Term x = pickArray(scope);
  const int axis = scope.dice.below(x.rank());
  x.value =
      core::roll(x.value, {scope.dice.percent(60) ? Value(scope.dice.among({-2, -1, 1, 3})) : scope.index()}, {axis});
  return x;
}

/// Padding in any mode, or repeats of each element or of the whole.
Result lengthening(Scope &scope) {
  const auto picked = pickFilledAxis(scope);
  if (!picked)
    return std::nullopt;
  auto [x, axis] = *picked;
  const Axis old = x.shape[axis];
  const int kind = scope.dice.below(4), before = scope.dice.below(4), after = scope.dice.below(4);
  const int64_t highest = kind < 2 ? old->highest + before + after : 2 * old->highest;
  x.shape[axis] = newAxis(old->extent, old->lowest, highest);
  if (!fits(x.shape))
    return std::nullopt;
  if (kind < 2) {
    Values widths(2 * x.rank(), Value(0));
    widths[2 * axis] = before;
    widths[2 * axis + 1] = after;
    x.value = core::pad(x.value, widths, scope.dice.among({"constant", "edge", "wrap", "reflect", "symmetric"}), 0);
  } else if (kind == 2) {
    x.value = core::repeat(x.value, 2, axis);
  } else {
    Values repetitions(x.rank(), Value(1));
    repetitions[axis] = 2;
    x.value = core::tile(x.value, repetitions);
  }
  x.shape[axis] = newAxis(x.value.extent(axis), old->lowest, highest);
  return x;
}

Result diagonal(Scope &scope) {
  Result x = scope.pick([](const Term &term) { return term.rank() > 1; });
  if (!x)
    return std::nullopt;
  x->value = core::diagonal(x->value, scope.dice.percent(50) ? Value(0) : scope.index());
  x->shape.pop_back();
  x->shape.back() = newAxis(x->value.extent(x->rank() - 1), 0, x->shape.back()->highest);
  return x;
}

/// Functions of a vector whose results lie where its values say.
Result tally(Scope &scope) {
  const Axis axis = scope.anyAxis();
  const Term x = scope.filling({axis});
  const double count = mostElements({axis});
  if (scope.dice.percent(40)) {
    const Term keys = converted(pickArray(scope), x.dtype());
    return Term{core::searchsorted(core::sort(x.value, 0, false), keys.value, scope.dice.percent(50)), keys.shape,
                count};
  }
  const int part = scope.dice.among({0, 1, 3});
  const Value distinct = core::unique(x.value)[part];
  return Term{distinct, {newAxis(distinct.extent(0), 0, axis->highest)}, part == 0 ? x.bound : count};
}

} // namespace

Result edgedStencil(Scope &scope) {
  const Term x = limited(pickArray(scope), 1e5);
  Term total = x;
  for (int count = scope.dice.between(1, 3); count > 0; --count) {
    const int axis = scope.dice.below(x.rank()), distance = scope.dice.among({-2, -1, -1, 1, 1, 3});
    Value shifted;
    if (scope.dice.percent(70)) {
      shifted = core::tabulate(x.value.shape(), [&](Values i) {
        i[axis] = i[axis] + distance;
        return x.value.atOrZero(i);
      });
    } else {
      const Term front = sliced(x, axis, sliceOf({}, distance)), back = sliced(x, axis, sliceOf(distance));
      shifted = core::concat({back.value, front.value}, axis);
    }
    total = sumOf(total, {shifted, x.shape, x.bound}, scope.dice.percent(50));
  }
  return total;
}

Term stencil(Scope &scope, const Term &term, std::vector<core::Subscript> &interior) {
  const Term x = limited(term, 1e5);
  std::vector<int> reach(x.rank());
  for (int &distance : reach)
    distance = scope.dice.among({0, 1, 1, 1, 2});
  const auto window = [&](int axis, int shift) {
    return sliceOf(reach[axis] + shift, shift < reach[axis] ? Value(shift - reach[axis]) : Value());
  };
  const auto shifted = [&](const std::vector<core::Subscript> &subscripts) {
    return core::read(core::select(x.value, subscripts));
  };
  for (int axis = 0; axis < x.rank(); ++axis)
    interior.push_back(window(axis, 0));
  Term total{shifted(interior), x.shape, x.bound};
  for (int axis = 0; axis < x.rank(); ++axis)
    if (reach[axis] > 0)
      total.shape[axis] = std::make_shared<AxisFacts>(
          AxisFacts{total.value.extent(axis), 0, x.shape[axis]->highest, x.shape[axis], interior[axis]});
  for (int count = scope.dice.between(1, 2 * x.rank()); count > 0; --count) {
    std::vector<core::Subscript> subscripts;
    for (int axis = 0; axis < x.rank(); ++axis)
      subscripts.push_back(window(axis, scope.dice.between(-reach[axis], reach[axis])));
    total = sumOf(total, {shifted(subscripts), total.shape, x.bound}, scope.dice.percent(30));
  }
  return total;
}

std::vector<Operation> movementOperations() {
  return {slicing, slicing, reversal, interiorStencil, edgedStencil, transposition, reshaping, concatenation, element,
          gather,  masking, scatter,  scanOrSort,      rolling,      lengthening,   diagonal,  tally};
}

} // namespace sdlc::generator
