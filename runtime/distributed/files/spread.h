#pragma once

#include "runtime/distributed/files/collectives.h"

namespace sdlc::files {

/// A sequence of elements, of which each rank holds the segments that it happened to read.
class Spread {
public:
  struct Segment {
    int64_t start, count;
    char *data;
  };

  explicit Spread(Dtype dtype) : dtype(dtype), bytes(formats::bytesOf(dtype)) {}

  /// Adds each rank's elements, in the order of the ranks, and returns where this one's start. They may be changed or
  /// discarded from now on. Spreads that are given the same counts have the same segments.
  int64_t append(rt::Group &group, const Array &piece);
  int64_t append(rt::Group &group, Storage piece);

  /// A box of the row-major array of `shape` that the elements form. It uses them up.
  Array take(rt::Group &group, const std::vector<int64_t> &shape, const Box &box);
  /// Stores the elements that lie in such a box, and keeps them. The segments may leave gaps.
  void copyTo(rt::Group &group, const std::vector<int64_t> &shape, const Box &box, void *target) const;

  Dtype dtype;
  int64_t bytes;                 ///< Of one element.
  int64_t size = 0;              ///< On all ranks.
  std::vector<Segment> segments; ///< Ascending, and none is empty.

private:
  /// Without a `target`, this rank needs nothing.
  void send(rt::Group &group, std::span<const Window> windows, void *target, bool discards) const;

  std::vector<std::shared_ptr<const void>> owners;
  char *vacant = nullptr; ///< In the last owner, with room for this many elements:
  int64_t room = 0;
};

} // namespace sdlc::files
