// The order of elements in every sort and search. It needs no C++ library, so that device code can include it.
#pragma once

#include <stdint.h> // NOLINT(modernize-deprecated-headers)

namespace sdlc::rt {

template <int Bytes> struct SignedOfSize {
  using Type = int64_t;
};
template <> struct SignedOfSize<4> {
  using Type = int32_t;
};

/// A signed integer of T's width. Every ordering routine compares these, so all agree that NaN is the largest value.
template <class T> using SortKey = typename SignedOfSize<sizeof(T)>::Type;

/// Negative floats order backwards as integers; flipping all but their sign bit corrects that, and undoes itself.
template <class Key> Key flipIfNegative(Key bits) {
  return bits < 0 ? bits ^ static_cast<Key>(sizeof(Key) == 4 ? INT32_MAX : INT64_MAX) : bits;
}

/// Puts -0 before +0, so that `valueOf` restores both.
template <class T> SortKey<T> exactKeyOf(T value) {
  if constexpr (__is_integral(T))
    return value;
  else
    return flipIfNegative(__builtin_bit_cast(SortKey<T>, __builtin_isnan(value) ? T{__builtin_nanf("")} : value));
}

/// Equal values have equal keys: adding zero turns -0 into +0.
template <class T> SortKey<T> keyOf(T value) { return exactKeyOf<T>(value + T{0}); }

template <class T> T valueOf(SortKey<T> key) {
  if constexpr (__is_integral(T))
    return key;
  else
    return __builtin_bit_cast(T, flipIfNegative(key));
}

} // namespace sdlc::rt
