// Complex numbers for device code, with functions that also take a double, so that one template serves both.
#pragma once

#include "runtime/gpu/device/intrinsics.h"
#include "runtime/gpu/routines/numbers.h"
#include "runtime/routines/phases.h"

namespace sdlc::rt::gpu {

struct Complex {
  Complex() = default;
  Complex(double re, double im = 0) : re(re), im(im) {} // NOLINT(google-explicit-constructor)

  friend bool operator==(Complex a, Complex b) { return a.re == b.re && a.im == b.im; }
  friend Complex operator-(Complex a) { return {-a.re, -a.im}; }
  friend Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  friend Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  friend Complex operator*(Complex a, Complex b) { return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }
  friend Complex operator*(Complex a, double b) { return {a.re * b, a.im * b}; }
  friend Complex operator*(double a, Complex b) { return b * a; }
  friend Complex operator/(Complex a, double b) { return {a.re / b, a.im / b}; }
  /// Smith's method, which forms no square that could overflow.
  friend Complex operator/(Complex a, Complex b) {
    if (gpu::abs(b.re) < gpu::abs(b.im))
      a = {a.im, -a.re}, b = {b.im, -b.re};
    const double ratio = b.im / b.re;
    return Complex(a.re + a.im * ratio, a.im - a.re * ratio) / (b.re + b.im * ratio);
  }
  Complex &operator+=(Complex b) { return *this = *this + b; }
  Complex &operator-=(Complex b) { return *this = *this - b; }

  friend Complex conj(Complex a) { return {a.re, -a.im}; }
  friend double abs(Complex a) { return a.im == 0 ? gpu::abs(a.re) : hypot(a.re, a.im); }

  double re, im;
};

SDLC_INLINE double realPart(double x) { return x; }
SDLC_INLINE double realPart(Complex z) { return z.re; }
SDLC_INLINE double squared(double x) { return x * x; }
SDLC_INLINE double squared(Complex z) { return z.re * z.re + z.im * z.im; }
/// LAPACK's stand-in for the modulus.
SDLC_INLINE double sizeOf(Complex z) { return gpu::abs(z.re) + gpu::abs(z.im); }
SDLC_INLINE double sizeOf(double x) { return gpu::abs(x); }
/// As integers, these order like the larger part's modulus, with infinity and then NaN above all that is finite.
SDLC_INLINE Word extentOf(double x) { return wordOf(gpu::abs(x)); }
SDLC_INLINE Word extentOf(Complex z) { return greater(extentOf(z.re), extentOf(z.im)); }

SDLC_INLINE Complex squareRoot(Complex z) {
  const double major = sqrt((modulus(z) + gpu::abs(z.re)) / 2), minor = major == 0 ? 0 : z.im / (2 * major);
  return z.re >= 0 ? Complex(major, minor) : Complex(gpu::abs(minor), copysign(major, z.im));
}

/// For floats or doubles, in less code than `word` and `setWord` take.
SDLC_INLINE double realAt(Numbers numbers, int64_t i) {
  return numbers.bytes == 8 ? static_cast<double *>(numbers.data)[i] : static_cast<float *>(numbers.data)[i];
}
SDLC_INLINE void setReal(Numbers numbers, int64_t i, double x) {
  if (numbers.bytes == 8)
    static_cast<double *>(numbers.data)[i] = x;
  else
    static_cast<float *>(numbers.data)[i] = static_cast<float>(x);
}

/// The same elements as pairs.
SDLC_INLINE Complex complexAt(Numbers numbers, int64_t i) {
  return {realAt(numbers, 2 * i), realAt(numbers, 2 * i + 1)};
}
SDLC_INLINE void setComplex(Numbers numbers, int64_t i, Complex z) {
  setReal(numbers, 2 * i, z.re);
  setReal(numbers, 2 * i + 1, z.im);
}

} // namespace sdlc::rt::gpu
