#pragma once

#include "runtime/gpu/routines/numbers.h"
#include "runtime/gpu/routines/scalar.h"

namespace sdlc::rt::gpu {

struct GammaJob {
  const double *shapes, *attempts;
  double *variates;
  int64_t count;
  Scalar<int64_t> key, draw;
};

/// The partners of a shuffle's steps, sorted stably, and the step that each belongs to.
struct ShuffleJob {
  const int64_t *partners, *steps;
  int64_t *picks;
  int64_t count;
};

} // namespace sdlc::rt::gpu
