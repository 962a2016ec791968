// The scalar ops of `sdl`, on scalars or across the lanes of vectors.
#pragma once

#include "lowering/emit/emitter.h"

namespace sdlc::lowering {

/// The operands stand for the op's own, and are all scalars or all vectors.
Value emitScalarOp(Emitter &b, Operation *op, ValueRange operands);

/// A function of dialect/math_functions.def.
Value emitMath(Emitter &b, StringRef function, ValueRange operands);

Value combine(Emitter &b, Combiner how, Value old, Value value);
/// Joins the lanes of a vector, always in the same order.
Value combineLanes(Emitter &b, Combiner how, Value vector);
/// The value that leaves any other unchanged.
Value identityOf(Emitter &b, Combiner how, Type type);

} // namespace sdlc::lowering
