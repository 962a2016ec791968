#pragma once

#include "runtime/gpu/routines/numbers.h"

namespace sdlc::rt::gpu {

/// The most elements that a result may have for each warp to keep a table of them.
constexpr int kTableElements = 512;

/// Combines row p of `values`, which is (count, inner), with row keys[p] of `result`, which is (rows, inner).
struct ScatterJob {
  const int64_t *keys;
  Numbers values, result;
  int64_t count, inner, rows;
  Combiner combiner;
  const int64_t *order = nullptr; ///< If the keys were sorted: the row of `values` for each.
  int64_t span = 0;               ///< How many sorted keys a thread takes.
  /// What is left for the next kernel: the blocks' tables, or two rows and their keys for each span.
  Word *partial = nullptr;
  int64_t *partialKeys = nullptr;
  int64_t tables = 0;
};

} // namespace sdlc::rt::gpu
