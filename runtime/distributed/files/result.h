#pragma once

// Results as the sequences of elements that files hold.

#include "runtime/distributed/files/collectives.h"
#include "runtime/distributed/files/files.h"
#include "runtime/formats/outline.h"

namespace sdlc::files {

/// Each element is on exactly one rank.
struct Sequence {
  /// A rank gets at most this many elements in a round.
  static constexpr int64_t kPiece = 1 << 16;

  int64_t rounds() const { return (size + kPiece * std::ssize(windows) - 1) / (kPiece * std::ssize(windows)); }
  /// Where a rank's piece starts. Pieces follow each other by round, then by rank.
  int64_t startOf(int64_t round, int rank) const {
    return std::min(size, (round * std::ssize(windows) + rank) * kPiece);
  }
  /// This rank's piece, as a vector.
  Array gather(rt::Group &group, int64_t round) const;

  Dtype dtype;
  int64_t size;
  std::vector<Window> windows; ///< Of each rank.
  /// The elements [begin, end) of this rank's window, where they are or in `scratch`.
  std::function<const void *(int64_t begin, int64_t end, Storage &scratch)> elements;
};

class Result {
public:
  /// The block must outlive this and its sequences.
  Result(rt::Group &group, const Block &block);

  Sequence part(formats::Part part) const;
  /// Of a dense array of at most two axes.
  Sequence valuesByColumns() const;
  /// For each entry of a sparse matrix.
  Sequence rowsOfEntries() const;

  formats::Outline outline;

private:
  Sequence sequenceOf(Dtype dtype, const std::vector<int64_t> &shape, std::span<const Box> parts) const;

  const Block &block;
  int rank;
  /// What each rank writes. For a sparse matrix, these are of its offsets and of its entries.
  std::vector<Box> boxes, entries;
};

} // namespace sdlc::files
