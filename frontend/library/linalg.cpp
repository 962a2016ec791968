#include "sdlc/core/linalg.h"

#include "sdlc/control_flow.h"
#include "sdlc/elementwise.h"

#include <cmath>

namespace sdlc::core {
namespace {

/// Repeated squaring, unrolled.
Value knownPower(Value A, uint64_t exponent) {
  if (exponent <= 1)
    return exponent == 0 ? identityLike(A) : A;
  Value even = knownPower(matmul(A, A), exponent / 2);
  return exponent % 2 == 0 ? even : matmul(even, A);
}

/// Repeated squaring in a loop, from the exponent's highest bit down.
Value tracedPower(Value A, Value exponent) {
  require(exponent >= 0, "matrix_power: the exponent is {}; for a negative one, raise linalg::inv(A)", {exponent});
  Value bits = map({cast(63, DType::Int64)}, cast(0, DType::Int64),
                   [&](const Values &i) { return Store{Combiner::Add, (exponent >> i[0]) != 0, {}}; });
  Variable power(identityLike(A));
  for (auto step : range(Index(bits))) {
    if_then(step > 0, [&] { power.set(matmul(power.get(), power.get())); });
    if_then(Scalar<bool>((exponent >> (bits - 1 - step.value())) & 1), [&] { power.set(matmul(power.get(), A)); });
  }
  return power.get();
}

/// The largest of magnitudes, 0 if there are none, or the smallest.
Value extremeOf(Value magnitudes, const Axes &axes, bool keepDims, bool largest) {
  return largest ? maximum(reduce(Combiner::Max, magnitudes, axes, keepDims), 0) : min(magnitudes, axes, keepDims);
}

} // namespace

Value identityLike(Value A) {
  return tabulate(A.shape(), [&](const Values &i) { return cast(i[i.size() - 2] == i.back(), A.dtype()); });
}

Value matrixPower(Value A, Value exponent) {
  orderOf("matrix_power", A);
  const std::optional<int64_t> known = exponent.known();
  if (!known)
    return tracedPower(A, exponent);
  if (*known >= 0)
    return knownPower(A, *known);
  if (!isFloating(A.dtype()))
    fail("matrix_power: a negative power of an integer matrix is not an integer matrix; write astype<double>(A)");
  return knownPower(inv(A), -static_cast<uint64_t>(*known));
}

Value cross(Value a, Value b, int axis) {
  // The axis counts from the last, so that it is the same one in operands of different ranks.
  const int rank = std::max(a.rank(), b.rank());
  axis = normalizeAxis(axis, rank) - rank;
  for (Value x : {a, b})
    require(x.extent(axis) == 3, "cross: the vectors have {} elements, but must have 3", {x.extent(axis)});
  return tabulate(broadcastShapes("cross", {a.shape(), b.shape()}), [&](const Values &i) {
    const auto ahead = [&](Value x, int steps) {
      Values j = i;
      Value component = i[rank + axis] + steps;
      j[rank + axis] = where(component < 3, component, component - 3);
      return x.at(broadcastIndices(x.shape(), j));
    };
    Value forward = ahead(a, 1) * ahead(b, 2);
    return forward - ahead(a, 2) * ahead(b, 1);
  });
}

Value vectorNorm(Value x, const Axes &axes, bool keepDims, double order) {
  x = cast(x, floatingOf(x.dtype()));
  if (std::isinf(order))
    return extremeOf(abs(x), axes, keepDims, order > 0);
  if (order == 0)
    return cast(count_nonzero(x, axes, keepDims), realOf(x.dtype()));
  if (order == 1)
    return sum(abs(x), axes, keepDims);
  if (order == 2)
    return sqrt(sum(real(conj(x) * x), axes, keepDims));
  return pow(sum(pow(abs(x), order), axes, keepDims), 1 / order);
}

Value operatorNorm(Value A, double order) {
  const double size = std::abs(order);
  if (size != 1 && size != 2 && !std::isinf(size))
    fail("matrix_norm: the order is 1, 2, infinity, one of their negatives, linalg::fro or linalg::nuc; for a norm "
         "of all the elements, use linalg::vector_norm");
  return extremeOf(size == 2 ? svdvals(A) : vectorNorm(A, {size == 1 ? -2 : -1}, false, 1), {-1}, false, order > 0);
}

Value conditionNumber(Value A) {
  Value values = svdvals(A), least = min(values, {-1}), ratio = max(values, {-1}) / least;
  return where(least == 0, HUGE_VAL, ratio);
}

} // namespace sdlc::core
