#pragma once

// Shares the lines of a text file among the ranks.

#include "runtime/distributed/group.h"
#include "runtime/formats/lines.h"

namespace sdlc::files {

struct PieceParser {
  /// Parses a run of lines, keeps the result aside, and returns how many items it has. It does not communicate. It may
  /// be told too few `itemsBefore`, and may be called again in place of `keep`.
  std::function<int64_t(formats::Lines &, int64_t itemsBefore)> parse;
  /// All ranks call it at once, with pieces that follow each other in the order of the ranks.
  std::function<void()> keep;
  /// `parse` refuses an item past this many.
  int64_t mostItems = INT64_MAX;
};

/// Parses the rest of `lines`, which is at the same place on all ranks, and returns the file's number of lines. A plain
/// file is cut into one piece for each rank. Any other is read by all, and the ranks take small pieces in turn.
int64_t parseInPieces(rt::Group &group, formats::Lines &lines, const PieceParser &parser, int threads);

} // namespace sdlc::files
