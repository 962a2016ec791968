#pragma once

#include "runtime/distributed/routines/blocks.h"

namespace sdlc::rt {

/// A rank's share of sorted values. The shares ascend with the ranks, and are of about one length.
struct SortedRun {
  Memory values;
  int64_t length;
};

SortedRun sortAcross(const Call &call, const Block &x, bool descending);

} // namespace sdlc::rt
