#pragma once

// The few patterns of communication that reading and writing need.

#include "runtime/distributed/group.h"
#include "runtime/formats/box.h"
#include "runtime/formats/storage.h"

#include <map>
#include <utility>

namespace sdlc::files {

using formats::Array;
using formats::Box;
using formats::Dtype;
using formats::Storage;
using formats::Window;
using Merge = rt::PlannedValue::Merge;

void allreduce(rt::Group &group, std::span<int64_t> values, Merge how);
int64_t allreduce(rt::Group &group, int64_t value, Merge how);
/// Element r is the sum of the counts of the ranks before r, and the last is the total.
std::vector<int64_t> boundsOf(rt::Group &group, int64_t count);
std::vector<Box> allgather(rt::Group &group, const Box &own);

/// Where the k-th of `parts` nearly equal runs starts.
constexpr int64_t evenCut(int64_t extent, int64_t k, int64_t parts) {
  return extent / parts * k + extent % parts * k / parts;
}
/// This rank's part of an array that is cut evenly along one axis.
Box evenShare(const rt::Group &group, const std::vector<int64_t> &shape, size_t axis);

/// About how much a rank sends in one round.
constexpr int64_t kSlabBytes = int64_t{3} << 19;

/// Bytes for each rank that gets any.
using Outbox = std::map<int, Storage>;

/// Sends this rank's slabs, one in each round, so that memory can be freed at the pace at which it is filled. They go
/// in no particular order. Neither function communicates, and `unpack` gets what `pack` left for this rank.
void exchangeInRounds(rt::Group &group, int64_t slabs, const std::function<void(int64_t slab, Outbox &)> &pack,
                      const std::function<void(const char *begin, const char *end)> &unpack);

} // namespace sdlc::files
