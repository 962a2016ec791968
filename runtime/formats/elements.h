#pragma once

// Element types, and conversion between them. A floating-point target rounds to nearest; any other change is an Error.

#include "runtime/formats/formats.h"

#include <cmath>
#include <complex>
#include <limits>
#include <type_traits>
#include <utility>

namespace sdlc::formats {

constexpr bool isComplex(Dtype dtype) { return dtype == Dtype::Complex64 || dtype == Dtype::Complex128; }

/// The type of a complex number's parts; any other type itself.
constexpr Dtype partOf(Dtype dtype) {
  return dtype == Dtype::Complex64 ? Dtype::Float32 : dtype == Dtype::Complex128 ? Dtype::Float64 : dtype;
}

/// Calls `function(T{})` with the C++ type of `partOf(dtype)`.
template <class Function> decltype(auto) withPartType(Dtype dtype, Function &&function) {
  switch (partOf(dtype)) {
  case Dtype::Bool:
    return function(bool{});
  case Dtype::Int32:
    return function(int32_t{});
  case Dtype::Int64:
    return function(int64_t{});
  case Dtype::Float32:
    return function(float{});
  default:
    return function(double{});
  }
}

/// Calls `function(T{})` with the C++ type of `dtype`.
template <class Function> decltype(auto) withType(Dtype dtype, Function &&function) {
  if (dtype == Dtype::Complex64)
    return function(std::complex<float>{});
  if (dtype == Dtype::Complex128)
    return function(std::complex<double>{});
  return withPartType(dtype, function);
}

template <class To, class From> bool canHold(From value) {
  if constexpr (std::is_same_v<To, bool>) {
    return value == 0 || value == 1;
  } else if constexpr (std::is_floating_point_v<To>) {
    if constexpr (std::is_floating_point_v<From> && sizeof(From) > sizeof(To))
      return std::isinf(static_cast<To>(value)) == std::isinf(value);
    return true;
  } else if constexpr (std::is_floating_point_v<From>) {
    constexpr auto kLowest = static_cast<From>(std::numeric_limits<To>::min());
    return value >= kLowest && value < -kLowest && static_cast<From>(static_cast<To>(value)) == value;
  } else {
    return std::in_range<To>(value);
  }
}

[[noreturn]] void failToHold(Dtype dtype, std::string_view value);
/// Refuses complex values for a real type, whatever their imaginary parts.
void requireComplex(Dtype wanted);

/// How a file stores a number.
struct Encoding {
  char kind; ///< NumPy's: b, i, u, f or c.
  int bytes;
  bool swapped = false; ///< The byte order is not this machine's.

  bool operator==(const Encoding &) const = default;
  bool isSupported() const;
};
Encoding encodingOf(Dtype dtype);

/// Whether a file's bytes already are elements of `dtype`. A bool's never are: any byte but 0 means true.
inline bool needsNoConversion(Encoding from, Dtype dtype) { return from == encodingOf(dtype) && dtype != Dtype::Bool; }

/// Converts `count` numbers, and may overwrite `source`.
void convert(void *source, Encoding from, void *target, Dtype dtype, int64_t count);

} // namespace sdlc::formats
