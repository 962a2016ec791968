// Rows of a sparse matrix whose offsets and entries are split apart from each other. All of these are collectives.
#pragma once

#include "runtime/distributed/routines/deal.h"

namespace sdlc::rt {

/// This rank's share of the rows, such that all have about as many rows plus entries. The matrices have one number of
/// rows, and `entries` in all.
Interval balancedRows(Group &group, std::initializer_list<const Block *> offsets, int64_t entries);

/// The offsets of a run of rows, counted from the first of them.
struct RowRun {
  RowRun(Group &group, const Block &wholeOffsets, Interval rows);
  Argument argument() const { return vectorOf(offsets.data(), rows.length() + 1); }

  Interval rows, entries;
  Scratch<int64_t> offsets;
};

/// Any rows, one after another. The cost follows their entries, and not the matrix.
class PickedRows {
public:
  /// `entries` is any array of the matrix's entries.
  PickedRows(const Call &call, const Block &wholeOffsets, const Block &entries, std::span<const int64_t> rows);
  /// The picked rows' elements of such an array.
  Memory fetch(const Block &entries) const;

  std::vector<int64_t> offsets{0};

private:
  Group &group;
  Cuts cuts;
  std::vector<Interval> wanted; ///< Runs of entries, each within one rank's block.
  Scratch<Interval> asked{0};   ///< Those that the ranks want of this one.
  Cuts askers;                  ///< Of `asked`.
  AllToAll plan;                ///< Of entries.
};

} // namespace sdlc::rt
