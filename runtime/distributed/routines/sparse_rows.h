// Rows of a sparse matrix whose offsets and entries are split apart from each other. All of these are collectives.
#pragma once

#include "runtime/distributed/routines/deal.h"

#include <functional>

namespace sdlc::rt {

/// A matrix's offsets, and any array of its entries.
struct SparseBlocks {
  const Block &offsets, &entries;
};

/// This rank's share of the rows of some matrices, such that all ranks have about as many rows plus entries.
Interval balancedRows(Group &group, std::span<const SparseBlocks> matrices);

/// Calls `function` for runs of those rows, equally often on all ranks. The entries of the longest run are usually all
/// in this rank's blocks, so that they need no copy.
void forBalancedRuns(Group &group, std::initializer_list<SparseBlocks> matrices,
                     const std::function<void(Interval)> &function);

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
  PickedRows(const Call &call, SparseBlocks matrix, std::span<const int64_t> rows);
  /// Copies the picked rows' elements of an array of the matrix's entries.
  void fetch(const Block &entries, void *picked) const;

  std::vector<int64_t> offsets{0};

private:
  Group &group;
  Cuts cuts;
  std::vector<Interval> wanted;         ///< Runs of entries, each within one rank's block.
  Scratch<Interval> asked{0};           ///< Those that the ranks want of this one.
  Cuts askers;                          ///< Of `asked`.
  std::vector<Interval> sent, received; ///< Each peer's entries among those in transit.
};

} // namespace sdlc::rt
