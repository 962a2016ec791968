#pragma once

#include "runtime/routines/routine.h"
#include "runtime/routines/sort_keys.h"

namespace sdlc::rt {

inline int threadsToSort(const Team *team, int64_t count) { return threadsFor(team, count * 4); }

/// Calls `function(begin, end, step, helpers)` for shares of the rows, which it should take `step` at a time: enough
/// to fill vectors and repay calls, and few enough to stay in cache. A few long rows get the team as `helpers` instead.
template <class Function> void forRowsToSort(Team *team, int64_t rows, int64_t length, Function function) {
  constexpr int64_t kCachedLength = 16384, kLeastElements = 1024;
  if (const int parts = threadsToSort(team, length); parts > 1 && rows < 2 * parts - 2)
    return function(int64_t{0}, rows, int64_t{1}, team);
  const int64_t step = length > kCachedLength ? 1 : (kLeastElements / kRowsAtOnce / length + 1) * kRowsAtOnce;
  forParts(team, static_cast<int>(std::min<int64_t>(rows, threadsToSort(team, rows * length))), rows,
           [&](int, int64_t begin, int64_t end) { function(begin, end, step, static_cast<Team *>(nullptr)); });
}

/// Writes the positions that sort each of `rows` runs of `length` values, stably. `flip` is all ones for a descending
/// order, which is the ascending order of the complemented keys, and else 0. The team may be null.
template <class T> void argsort(const T *values, int64_t *order, int64_t rows, int64_t length, int flip, Team *team);

} // namespace sdlc::rt
