#pragma once

#include "dialect/interpreter/value.h"

namespace sdlc::interp {

/// The most points of an index space that are evaluated together.
constexpr int kRunLength = 256;

/// Evaluates an `sdl.load` at `count` points, with one array of indices per axis.
void load(sdl::LoadOp op, const Value &array, const Word *const *indices, int count, Word *result);

/// One result of a map, while its `sdl.store` combines values into it.
class Accumulator {
public:
  /// Nothing else may hold the elements of `start`.
  Accumulator(sdl::StoreOp op, Value start);
  void store(const Word *values, const Word *const *indices, int count);
  Value finish();

private:
  sdl::StoreOp op;
  Value target;
  /// Sums of floats are kept here, and rounded once at the end.
  std::vector<double> wideSums;
};

} // namespace sdlc::interp
