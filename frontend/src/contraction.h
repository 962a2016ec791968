#pragma once

#include "tracer.h"

namespace sdlc::core {

/// An array with a label on each axis, as in Einstein's notation.
struct Term {
  Value array;
  std::vector<int> labels;
  std::string owner; ///< What messages call it.
};

/// Multiplies the elements of one or two terms and sums over the labels that `output` lacks, in one map. An axis that
/// is known to be 1 broadcasts if its label is in `output`.
Value contract(const char *operation, const std::vector<Term> &terms, const std::vector<int> &output);

/// Applies a product that is linear in each of two operands to their real and imaginary parts, so that the compiler
/// sees only real products.
Value bilinear(Value a, Value b, FunctionRef<Value(Value, Value)> product);

} // namespace sdlc::core
