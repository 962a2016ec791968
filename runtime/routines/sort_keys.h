#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace sdlc::rt {

/// A signed integer of T's width. Every ordering routine compares these, so all agree that NaN is the largest value.
template <class T> using SortKey = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;

/// Negative floats order backwards as integers; flipping all but their sign bit corrects that, and undoes itself.
template <class Key> Key flipIfNegative(Key bits) { return bits < 0 ? bits ^ std::numeric_limits<Key>::max() : bits; }

/// Puts -0 before +0, so that `valueOf` restores both.
template <class T> SortKey<T> exactKeyOf(T value) {
  if constexpr (std::is_integral_v<T>)
    return value;
  else
    return flipIfNegative(std::bit_cast<SortKey<T>>(std::isnan(value) ? std::numeric_limits<T>::quiet_NaN() : value));
}

/// Equal values have equal keys: adding zero turns -0 into +0.
template <class T> SortKey<T> keyOf(T value) { return exactKeyOf<T>(value + T{0}); }

template <class T> T valueOf(SortKey<T> key) {
  if constexpr (std::is_integral_v<T>)
    return key;
  else
    return std::bit_cast<T>(flipIfNegative(key));
}

/// Short rows are sorted side by side, in groups of this many.
constexpr int kRowsAtOnce = 8;

/// Sorts each of `rows` consecutive runs of `length` keys in ascending order, on this thread.
template <class Key> void sortKeyRows(Key *keys, int64_t rows, int64_t length);

/// Copies the keys up to `pivot`, followed by the others, and returns how many the former are.
template <class Key> int64_t partitionKeys(const Key *from, int64_t count, Key pivot, Key *to);

} // namespace sdlc::rt
