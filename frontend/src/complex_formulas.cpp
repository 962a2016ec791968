// Complex functions from real ones. The inverse functions follow Kahan's identities, which respect signed zeros on
// the branch cuts.

#include "scalar_functions.h"

#include <cmath>
#include <numbers>

namespace sdlc::core::complex_formula {
namespace {

bool hasNoImaginaryPart(Value z) { return knownFloating(imag(z)) == 0.0; }
Value scaled(Value z, Value factor) { return pairParts(real(z) * factor, imag(z) * factor); }
/// i conj(z), which turns each circular function with an odd series into its hyperbolic twin.
Value swapped(Value z) { return pairParts(imag(z), real(z)); }
/// `large * small`, where an exact zero survives an overflow in the other factor.
Value timesExact(Value large, Value small) { return where(small == 0, small, large * small); }

Value squareRoot(Value x, Value y) {
  Value t = sqrt(0.5 * abs(x) + 0.5 * hypot(x, y));
  Value other = where(t == 0, t, where(isinf(y), HUGE_VAL, abs(y) / (2 * t)));
  t = where(isinf(y), HUGE_VAL, t);
  return pairParts(where(x >= 0, t, other), copysign(where(x >= 0, other, t), y));
}

Value exponential(Value x, Value y) { return pairParts(exp(x) * cos(y), timesExact(exp(x), sin(y))); }

Value exponentialMinusOne(Value x, Value y) {
  return pairParts(expm1(x) * cos(y) - 2 * square(sin(0.5 * y)), timesExact(exp(x), sin(y)));
}

Value logarithm(Value x, Value y) { return pairParts(log(hypot(x, y)), atan2(y, x)); }

Value logarithmOfOnePlus(Value x, Value y) {
  Value size = where(hypot(x, y) < 0.5, 0.5 * log1p(x * (2 + x) + y * y), log(hypot(1 + x, y)));
  return pairParts(size, atan2(y, 1 + x));
}

Value hyperbolicSine(Value x, Value y) { return pairParts(sinh(x) * cos(y), timesExact(cosh(x), sin(y))); }
Value hyperbolicCosine(Value x, Value y) { return pairParts(cosh(x) * cos(y), timesExact(sinh(x), sin(y))); }

Value hyperbolicTangent(Value x, Value y) {
  Value t = tan(y), secantSquared = 1 + t * t, s = sinh(x), denominator = 1 + secantSquared * s * s;
  Value near = pairParts(secantSquared * cosh(x) * s / denominator, t / denominator);
  Value far = pairParts(copysign(1, x), 4 * t / secantSquared * exp(-2 * abs(x)));
  return where(abs(x) > 20, far, near);
}

Value arcSine(Value x, Value y) {
  Value u = squareRoot(1 - x, -y), v = squareRoot(1 + x, y);
  return pairParts(atan2(x, real(u * v)), asinh(imag(conj(u) * v)));
}

Value arcCosine(Value x, Value y) {
  Value u = squareRoot(1 - x, -y), v = squareRoot(1 + x, y);
  return pairParts(2 * atan2(real(u), real(v)), asinh(imag(conj(v) * u)));
}

Value areaCosine(Value x, Value y) {
  Value u = squareRoot(x - 1, y), v = squareRoot(x + 1, y);
  return pairParts(asinh(real(conj(u) * v)), 2 * atan2(imag(u), real(v)));
}

Value areaTangent(Value x, Value y) {
  Value size = 0.25 * log1p(4 * abs(x) / (square(1 - abs(x)) + y * y));
  return pairParts(copysign(size, x), 0.5 * atan2(2 * y, (1 - x) * (1 + x) - y * y));
}

} // namespace

Value product(Value a, Value b) {
  if (hasNoImaginaryPart(a) || hasNoImaginaryPart(b))
    return hasNoImaginaryPart(b) ? scaled(a, real(b)) : scaled(b, real(a));
  return pairParts(real(a) * real(b) - imag(a) * imag(b), real(a) * imag(b) + imag(a) * real(b));
}

Value quotient(Value a, Value b) {
  if (hasNoImaginaryPart(b))
    return pairParts(real(a) / real(b), imag(a) / real(b));
  // Smith's method: divide through by the larger part of b, so that nothing is squared.
  Value realIsLarger = abs(real(b)) >= abs(imag(b));
  Value n = where(realIsLarger, a, swapped(a)), d = where(realIsLarger, b, swapped(b));
  Value ratio = where(imag(d) == 0, 0, imag(d) / real(d)), scale = real(d) + imag(d) * ratio;
  Value cross = (imag(n) - real(n) * ratio) / scale;
  return pairParts((real(n) + imag(n) * ratio) / scale, where(realIsLarger, cross, -cross));
}

Value power(Value a, Value b) { return where(b == 0, 1, where(a == 0 && real(b) > 0, 0, exp(b * log(a)))); }

Value apply(std::string_view name, Value z) {
  using Formula = Value (*)(Value x, Value y);
  using std::numbers::ln2;
  static constexpr std::pair<std::string_view, Formula> kFormulas[] = {
      {"sqrt", squareRoot},
      {"exp", exponential},
      {"exp2", [](Value x, Value y) { return exponential(x * ln2, y * ln2); }},
      {"expm1", exponentialMinusOne},
      {"log", logarithm},
      {"log2", [](Value x, Value y) { return scaled(logarithm(x, y), std::numbers::log2e); }},
      {"log10", [](Value x, Value y) { return scaled(logarithm(x, y), std::numbers::log10e); }},
      {"log1p", logarithmOfOnePlus},
      {"sinh", hyperbolicSine},
      {"cosh", hyperbolicCosine},
      {"tanh", hyperbolicTangent},
      {"sin", [](Value x, Value y) { return swapped(hyperbolicSine(y, x)); }},
      {"cos", [](Value x, Value y) { return hyperbolicCosine(-y, x); }},
      {"tan", [](Value x, Value y) { return swapped(hyperbolicTangent(y, x)); }},
      {"asin", arcSine},
      {"acos", arcCosine},
      {"atan", [](Value x, Value y) { return swapped(areaTangent(y, x)); }},
      {"asinh", [](Value x, Value y) { return swapped(arcSine(y, x)); }},
      {"acosh", areaCosine},
      {"atanh", areaTangent}};
  for (auto [known, formula] : kFormulas)
    if (known == name)
      return formula(real(z), imag(z));
  fail("internal error: no complex formula for " + std::string(name));
}

} // namespace sdlc::core::complex_formula
