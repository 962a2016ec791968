// Functions of a real or complex number, and the choice of signs that makes factors unique. It needs no C++ library, so
// that device code can include it: a complex type brings its own `abs` and `conj`.
#pragma once

namespace sdlc::rt {

template <class T> auto modulus(T value) {
  if constexpr (__is_arithmetic(T))
    return __builtin_elementwise_abs(value);
  else
    return abs(value);
}

template <class T> using RealOf = decltype(modulus(T{}));

template <class T> T conjugate(T value) {
  if constexpr (__is_arithmetic(T))
    return value;
  else
    return conj(value);
}

/// The number of modulus 1 in the direction of `value`; 1 for zero.
template <class T> T phaseOf(T value) { return value == T{0} ? T{1} : value / modulus(value); }

/// Symmetric problems have ties that rounding would break either way, so the first element within 0.1% of a vector's
/// largest stands for it. This is that ratio, squared.
constexpr double kNearlyLargest = 0.998;

} // namespace sdlc::rt
