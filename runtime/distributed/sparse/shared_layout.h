#pragma once

#include "runtime/distributed/sparse/ring_depth.h"
#include "runtime/distributed/sparse/ring_exchange.h"
#include "runtime/schedule/exchange.h"

namespace sdlc::rt::sparse {

/// How a loop keeps the rings of its vectors filled.
struct Rings {
  RingExchange exchange;
  int64_t steps = 1; ///< From one exchange to the next.
  Group *group = nullptr;
};

/// What every layout on several ranks has. Just these layouts have an `exchange`.
struct SharedLayout : SparseLayout {
  /// This matrix for vectors with rings, or this layout if the loop is better without. All ranks call it.
  virtual const SparseLayout &withRings(Context &, const RingLoop &) const { return *this; }

  Rings *rings = nullptr; ///< Null unless its vectors have them.
};

} // namespace sdlc::rt::sparse
