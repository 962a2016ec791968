// Complex functions from real ones. The inverse functions follow Kahan's identities, which respect signed zeros on
// the branch cuts. Infinities and NaNs give what the array API and annex G of the C standard ask.

#include "scalar_functions.h"

#include <cmath>
#include <numbers>

namespace sdlc::core::complex_formula {
namespace {

constexpr double kHalfPi = std::numbers::pi / 2;

bool hasNoImaginaryPart(Value z) { return knownFloating(imag(z)) == 0.0; }
Value scaled(Value z, Value factor) { return pairParts(real(z) * factor, imag(z) * factor); }
/// i conj(z), which turns each circular function with an odd series into its hyperbolic twin.
Value swapped(Value z) { return pairParts(imag(z), real(z)); }

/// `(a cos y, b sin y)`, where a and b depend on `x`. An exact zero survives a factor that is not finite, and so does
/// an exact infinity in the real part.
Value polar(Value x, Value a, Value b, Value y) {
  Value hasNoPhase = !isfinite(y) && (x == 0 || isinf(x));
  return pairParts(where(hasNoPhase && (a == 0 || isinf(a)), a, a * cos(y)),
                   where(y == 0, y * copysign(1, b), where(hasNoPhase && b == 0, b, b * sin(y))));
}

/// Whether 1 vanishes beside |z|^2, so that the first term of a series in 1 / z is exact.
Value isHuge(Value x, Value y) { return abs(x) > 1e9 || abs(y) > 1e9; }
/// log(2 |z|), without overflow.
Value logarithmOfTwice(Value x, Value y) { return log(hypot(0.5 * x, 0.5 * y)) + 2 * std::numbers::ln2; }

Value squareRoot(Value x, Value y) {
  Value t = sqrt(0.5 * abs(x) + hypot(0.5 * x, 0.5 * y));
  Value other = where(t == 0, t, where(isinf(y), HUGE_VAL, abs(y) / (2 * t)));
  t = where(isinf(y), HUGE_VAL, t);
  return pairParts(where(x >= 0, t, other), copysign(where(x >= 0, other, t), y));
}

Value exponential(Value x, Value y) { return polar(x, exp(x), exp(x), y); }

Value exponentialMinusOne(Value x, Value y) {
  Value power = exponential(x, y);
  return pairParts(where(abs(x) > 1, real(power) - 1, expm1(x) * cos(y) - 2 * square(sin(0.5 * y))), imag(power));
}

Value logarithm(Value x, Value y) {
  Value larger = maximum(abs(x), abs(y)), smaller = minimum(abs(x), abs(y));
  Value nearUnitCircle = 0.5 * log1p((larger - 1) * (larger + 1) + square(smaller));
  Value scale = where(larger > 1, cast(0.5, x.dtype()), 1);
  Value elsewhere = log(hypot(scale * x, scale * y)) + (2 - 2 * scale) * std::numbers::ln2;
  return pairParts(where(larger > 0.5 && larger < 2, nearUnitCircle, elsewhere), atan2(y, x));
}

Value logarithmOfOnePlus(Value x, Value y) {
  Value size = where(hypot(x, y) < 0.5, 0.5 * log1p(x * (2 + x) + y * y), log(hypot(1 + x, y)));
  return pairParts(size, atan2(y, 1 + x));
}

Value hyperbolicSine(Value x, Value y) { return polar(x, sinh(x), cosh(x), y); }
Value hyperbolicCosine(Value x, Value y) { return polar(x, cosh(x), sinh(x), y); }

Value hyperbolicTangent(Value x, Value y) {
  Value t = tan(y), secantSquared = 1 + t * t, s = sinh(x), denominator = 1 + secantSquared * s * s;
  Value near =
      pairParts(where(x == 0, x, secantSquared * cosh(x) * s / denominator), where(y == 0, y, t / denominator));
  Value far = pairParts(copysign(1, x), where(isinf(x), copysign(0, y), 4 * t / secantSquared * exp(-2 * abs(x))));
  return where(abs(x) > 20 && (isfinite(y) || isinf(x)), far, near);
}

Value arcSine(Value x, Value y) {
  Value u = squareRoot(1 - x, -y), v = squareRoot(1 + x, y);
  return where(isHuge(x, y), pairParts(atan2(x, abs(y)), copysign(logarithmOfTwice(x, y), y)),
               pairParts(where(x == 0, x, atan2(x, real(u * v))), asinh(imag(conj(u) * v))));
}

Value arcCosine(Value x, Value y) {
  Value u = squareRoot(1 - x, -y), v = squareRoot(1 + x, y);
  return where(isHuge(x, y), pairParts(atan2(abs(y), x), copysign(logarithmOfTwice(x, y), -y)),
               pairParts(where(x == 0, kHalfPi, 2 * atan2(real(u), real(v))), asinh(imag(conj(v) * u))));
}

Value areaCosine(Value x, Value y) {
  Value angle = arcCosine(x, y);
  return pairParts(abs(imag(angle)), copysign(real(angle), y));
}

Value areaTangent(Value x, Value y) {
  Value toPole = hypot(1 - abs(x), y), radius = hypot(x, y);
  Value size =
      where(toPole < 0.5, 0.5 * (log(hypot(1 + abs(x), y)) - log(toPole)), 0.25 * log1p(4 * abs(x) / square(toPole)));
  Value near = pairParts(where(x == 0, x, copysign(size, x)), 0.5 * atan2(2 * y, (1 - x) * (1 + x) - y * y));
  Value far =
      pairParts(where(isinf(radius), copysign(0, x), x / radius / radius), where(isnan(y), y, copysign(kHalfPi, y)));
  return where(isHuge(x, y) && !isnan(radius), far, near);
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
