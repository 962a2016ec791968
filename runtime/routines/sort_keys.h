#pragma once

#include "runtime/routines/key_order.h"

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace sdlc::rt {

/// Short rows are sorted side by side, in groups of this many.
constexpr int kRowsAtOnce = 8;

/// Sorts each of `rows` consecutive runs of `length` keys in ascending order, on this thread.
template <class Key> void sortKeyRows(Key *keys, int64_t rows, int64_t length);

/// Copies the keys up to `pivot`, followed by the others, and returns how many the former are.
template <class Key> int64_t partitionKeys(const Key *from, int64_t count, Key pivot, Key *to);

} // namespace sdlc::rt
