#include "test/generator/operations.h"
#include "test/generator/signature.h"

#include "sdlc/core/sparse.h"

#include <algorithm>
#include <cmath>

namespace sdlc::generator {
namespace {

Result unary(Scope &scope) {
  const Term x = scope.pickAny();
  switch (scope.dice.below(5)) {
  case 0:
    return Term{-x.value, x.shape, x.bound};
  case 1:
    return Term{core::abs(x.value), x.shape, x.bound};
  case 2:
    return Term{core::sign(x.value), x.shape, 1};
  case 3:
    return productOf(x, x);
  default:
    return converted(x, scope.dice.among({DType::Bool, DType::Int32, DType::Int64, DType::Float32, DType::Float64}));
  }
}

/// On the few integers that reach them, none of these comes near a half, so all libraries round alike.
Result roundedFunction(Scope &scope) {
  Term x = scope.pickAny();
  x = limited(converted(x, core::floatingOf(x.dtype())), 13);
  const auto rounded = [&](Value y) { return Term{core::round(y), x.shape, 100}; };
  switch (scope.dice.below(5)) {
  case 0:
    return rounded(8 * core::sin(x.value));
  case 1:
    return rounded(8 * core::tanh(x.value / 4));
  case 2:
    return rounded(core::exp(x.value / 4));
  case 3:
    return rounded(8 * core::log1p(core::abs(x.value)));
  default:
    return rounded(8 * core::sqrt(core::abs(x.value)));
  }
}

Result binary(Scope &scope) {
  const Term x = scope.pickAny(), y = converted(scope.partner(x.shape), x.dtype());
  const double bound = std::max(x.bound, y.bound);
  switch (scope.dice.below(8)) {
  case 0:
  case 1:
    return sumOf(x, y, scope.dice.percent(50));
  case 2:
  case 3:
  case 4:
    return productOf(x, y);
  case 5:
    return Term{(scope.dice.percent(50) ? core::maximum : core::minimum)(x.value, y.value), x.shape, bound};
  case 6:
    return Term{core::where(scope.condition(x.shape).value, x.value, y.value), x.shape, bound};
  default:
    if (core::isFloating(x.dtype()))
      return Term{core::trunc(x.value / (core::abs(y.value) + 1)), x.shape, x.bound};
    if (scope.dice.percent(50))
      return Term{x.value ^ (y.value >> 1), x.shape, 2 * bound + 1};
    return Term{(scope.dice.percent(50) ? core::floor_divide : core::remainder)(x.value, y.value), x.shape, bound};
  }
}

Result scaledSum(Scope &scope) {
  const Term x = pickArray(scope), y = scope.partner(x.shape);
  return sumOf(x, productOf(y, scope.partner({})), scope.dice.percent(50));
}

Result comparison(Scope &scope) { return scope.condition(scope.pickAny().shape); }

Result outer(Scope &scope) {
  const Term x = scope.pickAny();
  const int place = scope.dice.between(0, x.rank());
  Shape shape = x.shape;
  shape.insert(shape.begin() + place, scope.anyAxis());
  if (!fits(shape))
    return std::nullopt;
  const Term wide = expanded(x, place);
  if (scope.dice.percent(20))
    return Term{core::broadcastTo(wide.value, extentsOf(shape)), shape, x.bound};
  Term other = scope.filling({shape[place]});
  while (other.rank() < wide.rank() - place)
    other = expanded(other, 1);
  return scope.dice.percent(50) ? productOf(wide, other) : sumOf(wide, other, true);
}

Result randomIntegers(Scope &scope) {
  const Axis axis = scope.anyAxis();
  const Value draw = scope.index(), key = scope.indices[0];
  const Value numbers = core::tabulate({axis->extent}, [&](const Values &i) {
    return core::cast(core::randomBits(key, draw, i[0]) >> 60, scope.dtype);
  });
  return Term{numbers, {axis}, 8};
}

/// Minima and maxima, sometimes of arrays that hold NaN.
Term extremum(Scope &scope, const Term &x, const core::Axes &axes, bool keepDims) {
  const bool largest = scope.dice.percent(50);
  const bool poisoned = core::isFloating(x.dtype()) && scope.dice.percent(20);
  const Value values = poisoned ? core::where(x.value == 3, NAN, x.value) : x.value;
  const auto [shape, count] = reducedShape(x.shape, axes, keepDims);
  if (scope.dice.percent(30))
    return {(largest ? core::argmax : core::argmin)(values, axes, keepDims), shape, count};
  const Value found = (largest ? core::max : core::min)(values, axes, keepDims);
  return {poisoned ? core::where(core::isnan(found), -5, found) : found, shape, std::max(x.bound, 5.0)};
}

Term reduced(Scope &scope, const Term &x, bool keepDims) {
  core::Axes axes = scope.dice.permutation(x.rank());
  axes.resize(scope.dice.among({1, x.rank(), scope.dice.between(1, x.rank())}));
  std::ranges::sort(axes);
  const auto [shape, count] = reducedShape(x.shape, axes, keepDims);
  const bool neverEmpty = std::ranges::all_of(axes, [&](int axis) { return x.shape[axis]->lowest > 0; });
  if (neverEmpty && scope.dice.percent(40))
    return extremum(scope, x, axes, keepDims);
  switch (scope.dice.below(12)) {
  case 0:
    return {core::any(x.value == 3, axes, keepDims), shape, 1};
  case 1:
    return {core::all(x.value != 3, axes, keepDims), shape, 1};
  case 2:
    return {core::count_nonzero(x.value > 0, axes, keepDims), shape, count};
  case 3:
    return {core::prod(core::cast(core::where(x.value > 0, -1, 1), x.dtype()), axes, keepDims), shape, 1};
  default:
    return summed(x, axes, keepDims);
  }
}

Result reduction(Scope &scope) { return reduced(scope, pickArray(scope), false); }

/// The shape of softmax and standardisation.
Result centring(Scope &scope) {
  const Term x = pickArray(scope);
  return sumOf(x, reduced(scope, x, true), true);
}

Result innerProduct(Scope &scope) {
  Term x = pickArray(scope), y = scope.dice.percent(30) ? x : converted(scope.filling(x.shape), x.dtype());
  limitFactors(x, y, mostElements(x.shape));
  return Term{core::inner(x.value, y.value), {}, x.bound * y.bound * mostElements(x.shape)};
}

Result matrixProduct(Scope &scope, Term a, Term b) {
  Shape shape(a.shape.begin(), a.shape.end() - 1);
  if (b.rank() > 1)
    shape.push_back(b.shape.back());
  const double count = mostElements({a.shape.back()});
  if (!fits(shape) || mostElements(shape) * count * scope.trips > 30 * kMostElements)
    return std::nullopt;
  b = converted(b, a.dtype());
  limitFactors(a, b, count);
  return Term{core::matmul(a.value, b.value), shape, a.bound * b.bound * count};
}

Result matmul(Scope &scope) {
  Term a = pickArray(scope);
  if (a.rank() == 2 && scope.dice.percent(40))
    a = permuted(a, {1, 0});
  Shape right{a.shape.back()};
  if (a.rank() == 1 || scope.dice.percent(50))
    right.push_back(scope.anyAxis());
  if (a.rank() == 3 && right.size() == 2 && scope.dice.percent(50))
    right.insert(right.begin(), a.shape[0]);
  return fits(right) ? matrixProduct(scope, a, scope.filling(right)) : std::nullopt;
}

/// X^T f(X w), which can read X once.
Result thereAndBack(Scope &scope) {
  const Result X = scope.pick([](const Term &term) { return term.rank() == 2; });
  const Result there = X ? matrixProduct(scope, *X, scope.filling({X->shape[1]})) : std::nullopt;
  if (!there)
    return std::nullopt;
  return matrixProduct(scope, permuted(*X, {1, 0}), limited(sumOf(*there, scope.partner(there->shape)), 13));
}

Result sparse(Scope &scope) {
  if (!scope.sparse)
    return std::nullopt;
  Shape shape{scope.dice.percent(70) ? scope.sparse->columns : scope.sparse->rows};
  if (scope.dice.percent(20))
    shape.push_back(scope.anyAxis());
  Result product = fits(shape) ? sparseProduct(scope, scope.filling(shape)) : std::nullopt;
  return product && scope.dice.percent(20) ? sparseProduct(scope, *product) : product;
}

/// The sparse matrix with another pattern of the same shape, and entries no larger.
core::SparseValue repatterned(Scope &scope) {
  const SparseInput &input = *scope.sparse;
  const int axis = scope.dice.below(2);
  const Axis along = axis == 0 ? input.rows : input.columns;
  if (along->lowest == 0 || scope.dice.percent(40))
    return core::sparseTriangle(input.matrix, scope.index(), axis == 0);
  // Rows or columns in rotated order, so that a long one is not repeated.
  const core::SparseValue moved = core::take(input.matrix, (ramp(along).value + scope.index()) % along->extent, axis);
  return scope.dice.percent(50) ? moved : core::combineSparse("maximum", input.matrix, moved, core::maximum, false);
}

/// Along the rows or the columns of the sparse matrix, which may first be scaled or lose entries.
Result sparseReduction(Scope &scope) {
  if (!scope.sparse)
    return std::nullopt;
  const Shape shape{scope.sparse->rows, scope.sparse->columns};
  core::SparseValue A = scope.dice.percent(30) ? repatterned(scope) : scope.sparse->matrix;
  if (scope.dice.percent(50)) {
    const int along = scope.dice.below(2);
    const Term factors = expanded(limited(converted(scope.filling({shape[along]}), A.entries.dtype()), 13), 1 - along);
    A = core::combineWithDense("multiply", A, factors.value, core::multiply);
  }
  if (scope.dice.percent(20))
    A = core::filter(A, A.entries > 0);
  const int axis = scope.dice.below(2);
  const double count = mostElements({shape[axis]}), bound = 13 * kInputBound * count;
  if (shape[axis]->lowest == 0 || scope.dice.percent(50))
    return Term{core::sparse::sum(A, {axis}), {shape[1 - axis]}, bound};
  const auto reduce = scope.dice.among({core::sparse::max, core::sparse::min, core::sparse::argmax});
  return Term{reduce(A, {axis}), {shape[1 - axis]}, bound};
}

} // namespace

Result sparseProduct(Scope &scope, Term x) {
  if (!scope.sparse || x.rank() < 1 || x.rank() > 2)
    return std::nullopt;
  const SparseInput &input = *scope.sparse;
  core::SparseValue A = input.matrix;
  const bool transposed = x.shape[0] == input.rows && (input.rows != input.columns || scope.dice.percent(30));
  Shape shape = x.shape;
  shape[0] = transposed ? input.columns : input.rows;
  if ((!transposed && x.shape[0] != input.columns) || !fits(shape))
    return std::nullopt;

  // Other values on the same pattern, which may change from one iteration to the next.
  Term entries{A.entries, {input.entries}, kInputBound};
  if (scope.dice.percent(25))
    entries = sumOf(entries, scope.partner(entries.shape));
  else if (scope.dice.percent(10))
    entries.value = (A = repatterned(scope)).entries;
  A.transposed = A.transposed != transposed;
  x = converted(x, entries.dtype());
  const double count = mostElements({x.shape[0]});
  limitFactors(entries, x, count);
  A.entries = entries.value;
  Term result{{}, shape, entries.bound * x.bound * count};
  if (scope.dice.percent(80)) {
    result.value = core::matmul(A, x.value);
  } else {
    A.transposed = !A.transposed;
    const auto flipped = [&](Value v) { return x.rank() == 2 ? core::transpose(v) : v; };
    result.value = flipped(core::matmul(flipped(x.value), A));
  }
  return result;
}

std::vector<Operation> arithmeticOperations() {
  return {unary,  roundedFunction, binary,    binary,    binary,       scaledSum, comparison,
          outer,  randomIntegers,  reduction, reduction, innerProduct, centring,  matmul,
          matmul, thereAndBack,    sparse,    sparse,    sparse,       sparse,    sparseReduction};
}

std::vector<Operation> solverOperations() {
  return {scaledSum, scaledSum, innerProduct, innerProduct, innerProduct, sparse,
          sparse,    sparse,    sparse,       edgedStencil, thereAndBack, binary};
}

} // namespace sdlc::generator
