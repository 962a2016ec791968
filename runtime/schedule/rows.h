#pragma once

#include <algorithm>
#include <cstdint>

namespace sdlc::rt {

/// An interval of a sweep's rows.
struct Rows {
  int64_t begin = 0, end = 0;

  bool empty() const { return begin >= end; }
  /// The common rows. Even if there are none, the result lies within this interval.
  Rows operator&(Rows other) const {
    const int64_t first = std::clamp(other.begin, begin, end);
    return {first, std::clamp(other.end, first, end)};
  }
  /// The rows that have all others within `reach` in this interval, where there are `total` rows in all.
  Rows narrowed(int64_t reach, int64_t total) const {
    return *this & Rows{begin == 0 ? begin : begin + reach, end == total ? end : end - reach};
  }
  /// The widest part that starts at a multiple of `grain`, and ends at one or at the last of `total` rows.
  Rows aligned(int64_t grain, int64_t total) const {
    const auto round = [&](int64_t row) { return row >= total ? total : row / grain * grain; };
    return Rows{0, total} & Rows{round(begin + grain - 1), round(end)};
  }
};

} // namespace sdlc::rt
