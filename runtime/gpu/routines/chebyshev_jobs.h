#pragma once

#include "runtime/gpu/routines/scalar.h"
#include "runtime/sstep/ritz.h"

namespace sdlc::rt::gpu {

struct BasisScalars {
  Scalar<int64_t> chains, levels;
  Scalar<double> centre, half;
  Scalar<int64_t> damped;

  ritz::Basis get() const { return {chains.get(), levels.get(), centre.get(), half.get(), damped.get()}; }
};

struct ShiftJob {
  const double *from;
  double *to;
  int64_t count;
  Scalar<int64_t> closing;
  BasisScalars basis;
};

struct WidenJob {
  ritz::Products gram, tested;
  Scalar<int64_t> transposed, chain;
  BasisScalars basis;
  Scalar<double> knownCentre, knownHalf;
  double *result;
};

} // namespace sdlc::rt::gpu
