#pragma once

#include "runtime/gpu/routines/numbers.h"

namespace sdlc::rt::gpu {

/// What a block sorts at a time.
constexpr int kSortTile = 2048;
constexpr int kDigitBits = 8, kDigits = 1 << kDigitBits;
/// The most that `select_best` keeps of a row.
constexpr int kMostSelected = kSortTile / 4;

/// Elements order as unsigned keys: their SortKey's bits, with those of `flip` inverted and only those of `mask` kept.
struct KeyForm {
  uint64_t flip, mask;
  bool exact; ///< Whether -0 comes before +0.
};

/// Rows of elements, each with the position that it came from. Without `positions`, that is where it is now.
struct SortRows {
  Numbers values, positions;
  int64_t length;
};

/// Assigns the first elements of each row in order, as many as `to` has room for. Either array of `to` may be null.
struct SortJob {
  SortRows from, to;
  int64_t rows;
  KeyForm form;
  int64_t segments = 1;      ///< Of each row.
  int shift = 0;             ///< Of the digit that a pass of the radix sort orders.
  int64_t *starts = nullptr; ///< (rows, kDigits, segments): first the counts, and then their running sums.
};

struct SearchJob {
  enum Answer : int32_t { BeforeEquals, AfterEquals, Membership };
  Numbers sorted, values, result;
  int64_t length, count;
  Answer answer;
};

} // namespace sdlc::rt::gpu
