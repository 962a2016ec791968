#include "test/generator/operations.h"

#include "sdlc/core/control_flow.h"

#include <algorithm>
#include <cmath>

namespace sdlc::generator {
namespace {

using enum core::Combiner;

constexpr int kMostTrips = 48;
constexpr int64_t kLongestElastic = 70;

// A variable's bound must hold on every path. A program has under 32 statements, and each of them, over all of its
// trips, moves a variable by at most a 32nd of the bound.
double variableBound(DType type) {
  return type == DType::Float32 ? 0x1p15 : type == DType::Float64 ? 0x1p18 : INFINITY;
}
Term assignable(const Term &term, DType type, int trips = 1) {
  return limited(converted(term, type), variableBound(type) / 32 / trips);
}

Term valueOf(const Variable &variable) {
  const Value value = variable.slot->get();
  return {value, variable.shape, variableBound(value.dtype())};
}

/// Offers a variable's present value to later statements. The old one mostly goes, so that it can be overwritten.
void publish(Scope &scope, int number) {
  Variable &variable = scope.variables[number];
  if (variable.elastic)
    variable.shape[0] = newAxis(variable.slot->get().extent(0), 0, kLongestElastic);
  if (scope.dice.percent(80))
    std::erase_if(scope.entries, [&](const Scope::Entry &entry) { return entry.variable == number; });
  scope.entries.push_back({valueOf(variable), scope.dice.percent(50), number});
}

void publishAll(Scope &scope) {
  for (int number : scope.dice.permutation(scope.variables.size()))
    publish(scope, number);
}

void set(Scope &scope, int number, Value value) {
  scope.variables[number].slot->set(value);
  publish(scope, number);
}

void compute(Scope &scope) {
  Result term;
  while (!term)
    term = scope.dice.among(scope.operations)(scope);
  scope.entries.push_back({*term, false});
}

/// Makes a variable depend on a term that broadcasts against it.
void update(Scope &scope, int number, const Term &term) {
  const Term old = valueOf(scope.variables[number]);
  if (scope.dice.percent(50)) {
    const Term step = scope.dice.percent(30) ? productOf(term, scope.partner({})) : term;
    return set(scope, number, old.value + assignable(step, old.dtype(), scope.trips).value);
  }
  const Term next = scope.dice.percent(50) ? spread(term, old.shape) : sumOf(productOf(old, scope.partner({})), term);
  set(scope, number, assignable(next, old.dtype()).value);
}

void resize(Scope &scope, int number) {
  Term next = valueOf(scope.variables[number]);
  Shape shape = next.shape;
  shape[0] = scope.anyAxis();
  if (scope.dice.percent(30) || !fits(shape)) {
    next = sliced(next, 0, scope.anySlice());
  } else {
    const Value more = assignable(scope.filling(shape), next.dtype()).value;
    next.value = scope.dice.percent(70) ? core::concat({more, next.value}, 0) : more;
    next = sliced(next, 0, sliceOf({}, kLongestElastic));
  }
  set(scope, number, next.value);
}

/// A swap, or a copy that leaves two variables with the same array.
void exchange(Scope &scope, int number) {
  const Term a = valueOf(scope.variables[number]);
  for (int other : scope.dice.permutation(scope.variables.size())) {
    const Term b = valueOf(scope.variables[other]);
    if (other != number && a.shape == b.shape && a.dtype() == b.dtype() && !scope.variables[number].elastic) {
      if (scope.dice.percent(60))
        set(scope, number, b.value);
      return set(scope, other, a.value);
    }
  }
  update(scope, number, scope.partner(a.shape));
}

/// Assignment to part of an array, often from another part of it.
Value written(Scope &scope, const Term &x) {
  const auto write = [&](const std::vector<core::Subscript> &subscripts, core::Combiner combiner, Value value) {
    return core::write(core::select(x.value, subscripts), x.value, combiner, value);
  };
  const int axis = scope.dice.below(x.rank()), kind = scope.dice.below(6);
  if (kind == 0) {
    std::vector<core::Subscript> interior;
    const Term next = stencil(scope, x, interior);
    return write(interior, Assign, assignable(next, x.dtype()).value);
  }
  if (kind == 1) {
    const Value extent = x.shape[axis]->extent, distance = core::minimum(core::abs(scope.index()), extent);
    core::Subscript to = sliceOf(distance), from = sliceOf({}, extent - distance);
    if (scope.dice.percent(50))
      std::swap(to, from);
    return write(onAxis(axis, to), Assign, sliced(x, axis, from).value);
  }
  Shape shape = x.shape;
  core::Subscript part = scope.anySlice();
  if (kind == 2 && x.shape[axis]->lowest > 0) {
    part = {core::Subscript::Kind::Index, scope.index() % x.shape[axis]->extent};
    shape.erase(shape.begin() + axis);
  } else if (kind == 3 && x.shape[axis]->lowest > 0) {
    part = {core::Subscript::Kind::Index, scope.positions(x.shape[axis], {x.shape[axis]}).value};
  } else {
    const Term selected = sliced(x, axis, part);
    if (scope.dice.percent(25))
      return write(onAxis(axis, part), Assign, sliced(selected, axis, sliceOf({}, {}, -1)).value);
    shape = selected.shape;
  }
  const Value value = assignable(scope.partner(shape), x.dtype(), scope.trips).value;
  if (scope.dice.percent(60))
    return write(onAxis(axis, part), scope.dice.among({Assign, Assign, Assign, Max}), value);
  const core::Selection *selection = core::select(x.value, onAxis(axis, part));
  return core::update(selection, x.value, core::read(selection), value, core::add);
}

void assign(Scope &scope) {
  const int number = scope.dice.below(scope.variables.size()), kind = scope.dice.below(10);
  const Term old = valueOf(scope.variables[number]);
  if (scope.variables[number].elastic && scope.dice.percent(60))
    return resize(scope, number);
  if (scope.likeSolver && scope.dice.percent(70))
    return update(scope, number, productOf(scope.partner(old.shape), scope.partner({})));
  if (kind < 2)
    return exchange(scope, number);
  if (kind < 6 && old.rank() > 0)
    return set(scope, number, written(scope, old));
  const Result product = sparseProduct(scope, old);
  update(scope, number, product ? arranged(*product, old.shape) : scope.partner(old.shape));
}

void breakAtTimes(Scope &scope) {
  const Value counter = scope.indices.back();
  const Value late = counter >= scope.dice.between(0, 2);
  core::breakIf(scope.dice.percent(30) ? late : late && scope.condition({}).value);
}

/// A block inside `scope`. Its last unused result goes into a variable, or nothing would observe it.
void traceBlock(Scope scope, uint64_t seed, int count, Value counter = {}, int trips = 1) {
  scope.dice = Dice(seed);
  for (Scope::Entry &entry : scope.entries)
    entry.used = true;
  if (!counter.isNull()) {
    scope.indices.push_back(counter);
    scope.trips *= trips;
    scope.inLoop = true;
    publishAll(scope);
  }
  traceStatements(scope, count - 1);
  const auto last = std::find_if(scope.entries.rbegin(), scope.entries.rend(),
                                 [](const Scope::Entry &entry) { return !entry.used && entry.variable < 0; });
  if (last == scope.entries.rend())
    return assign(scope);
  const Term term = last->term.dtype() == DType::Bool ? converted(last->term, scope.dtype) : last->term;
  const auto spare = [&](const Variable &variable) { return variable.shape != term.shape; };
  int number = scope.dice.below(scope.variables.size());
  for (int other : scope.dice.permutation(scope.variables.size()))
    number = spare(scope.variables[other]) ? number : other;
  update(scope, number, arranged(term, scope.variables[number].shape));
}

void loop(Scope &scope, int count) {
  const int trips = scope.trips == 1 && scope.dice.percent(20) ? 12 : 4;
  const Value start = scope.dice.percent(30) ? scope.index() : core::cast(0, DType::Int64);
  const Value step = core::cast(scope.dice.among({1, 1, 1, 1, 2, -1}), DType::Int64);
  const Value length = scope.dice.percent(40) ? Value(scope.dice.between(trips / 2, trips))
                                              : core::minimum(core::abs(scope.index()) + trips / 2 - 2, trips);
  const uint64_t seed = scope.dice.bits();
  core::loop(core::rangeLength(start, start + step * length, step),
             [&](Value counter) { traceBlock(scope, seed, count, start + counter * step, trips); });
}

void branch(Scope &scope, int count) {
  const Value condition = scope.condition({}).value;
  const uint64_t seed = scope.dice.bits();
  const int first = scope.dice.between(1, count);
  Scope otherwise = scope;
  otherwise.statement += first;
  core::ifThen(
      condition, [&] { traceBlock(scope, seed, first); },
      [&] {
        if (first < count)
          traceBlock(otherwise, seed + 1, count - first);
      });
}

/// `kind` is a percentile.
void traceSimpleStatement(Scope &scope, int kind) {
  if (kind < 20 && scope.inLoop) {
    breakAtTimes(scope);
  } else if (kind < 24 && !scope.likeSolver) {
    declareVariable(scope, scope.pickAny());
  } else if (kind < 26) {
    const Term x = limited(scope.partner({}), 13);
    (scope.dice.percent(50) ? core::require : core::requireDeferrable)(x.value <= 13, "{} is too large", {x.value});
  } else if (kind < (scope.likeSolver ? 58 : 46)) {
    assign(scope);
  } else {
    compute(scope);
  }
}

} // namespace

void declareVariable(Scope &scope, Term start) {
  if (start.dtype() == DType::Bool || std::ranges::any_of(start.shape, isUnit))
    start = scope.filling({scope.dice.among(scope.inputAxes)});
  const bool elastic = start.rank() > 0 && !scope.likeSolver && scope.dice.percent(15) &&
                       mostElements(start.shape) / mostElements({start.shape[0]}) * kLongestElastic <= kMostElements;
  if (elastic)
    start = sliced(start, 0, sliceOf({}, kLongestElastic));
  scope.variables.push_back(
      {std::make_shared<core::Variable>(assignable(start, start.dtype()).value), start.shape, elastic});
  publish(scope, static_cast<int>(scope.variables.size()) - 1);
}

void traceStatements(Scope &scope, int count) {
  // Each statement has dice of its own, so leaving one out changes the others as little as possible.
  const uint64_t seed = scope.dice.bits();
  for (const int end = scope.statement + count; scope.statement < end;) {
    const int number = scope.statement++, left = end - scope.statement;
    scope.dice = Dice(seed + number);
    const int kind = scope.dice.below(100);
    const bool isMainLoop = scope.likeSolver && number == 0;
    const bool isLoop = isMainLoop || (kind < (scope.inLoop ? 8 : 22) && scope.trips * 4 <= kMostTrips);
    int inside = 0;
    if (left > 0 && isLoop)
      inside = scope.dice.between(isMainLoop ? std::max(left - 1, 1) : (left + 1) / 2, left);
    else if (left > 0 && kind >= (scope.likeSolver ? 97 : 91))
      inside = scope.dice.between(1, std::min(left, 4));

    const bool kept = (scope.omitted >> number & 1) == 0;
    if (kept && inside > 0) {
      (isLoop ? loop : branch)(scope, inside);
      publishAll(scope);
    } else if (kept) {
      traceSimpleStatement(scope, kind);
    }
    scope.statement += inside;
  }
  scope.dice = Dice(~seed);
}

} // namespace sdlc::generator
