#pragma once

#include "runtime/core/buffer.h"
#include "runtime/core/team.h"

#include <cstdint>
#include <vector>

namespace sdlc::rt {

/// One word passed to or from generated code. A narrower scalar uses the first bytes, and a bool is one byte.
union Slot {
  int64_t i64;
  int32_t i32;
  double f64;
  float f32;
  bool i1;
  Buffer *buffer;
  void *pointer;
};

/// What one call did, for `--stats`.
struct Statistics {
  int64_t sweeps = 0;
  /// Modelled: each array that a sweep reads or writes in full counts once, and a sparse layout counts its size.
  int64_t bytesMoved = 0;
  double inspectionSeconds = 0;
};

/// How the latest parallel sweep split its rows. The next over as many rows follows it, so data stays in its cache.
struct Partition {
  int64_t rows = -1;
  std::vector<int64_t> bounds;
};

struct Context {
  explicit Context(int threads) : team(threads) {}

  /// Starts a call. Nothing that an earlier call did affects its results.
  void beginCall(int64_t bytes) {
    inputBytes = bytes;
    statistics = {};
    partition.rows = -1;
  }

  Team team;
  BufferPool pool;
  Statistics statistics;
  Partition partition;
  int64_t inputBytes = 0;
};

/// A compiled kernel: the C symbol `sdlc_schedule_NAME`. The slots follow the IR function's arguments and results. A
/// scalar takes one slot; an array takes one for its buffer, then one per extent. Inputs are borrowed buffers. Each
/// output holds one reference, and may be an input's buffer or another output's. A failure throws Error; either way
/// the caller ends with `pool.reclaim()`.
using Schedule = void(Context *context, const Slot *inputs, Slot *outputs);

} // namespace sdlc::rt
