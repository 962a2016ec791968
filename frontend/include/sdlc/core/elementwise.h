#pragma once

#include "sdlc/core/value.h"

/// NumPy's element-wise functions, with its promotion and broadcasting. On scalars they emit scalar ops, so they also
/// serve in the body of a map; on arrays each emits one map.
namespace sdlc::core {

/// How the type of an element-wise result follows from the promoted type of the operands.
enum class Rule { Same, Real, Floating, RealFloating, Bool };

/// Applies `function` to the broadcast elements of `operands`. Shape errors mention `name`.
Value elementwise(const char *name, const Values &operands, FunctionRef<Value(const Values &)> function);

/// Converts as NumPy's `astype` does. The result is never weak, so `cast(0, type)` is a typed constant.
Value cast(Value x, DType type);
/// `cast`, for a value that must have this rank.
Value withType(Value x, DType type, int rank);
/// The same bits as a real or integer type of the same width.
Value bitcast(Value x, DType type);
Value makeComplex(Value real, Value imag);
Value where(Value condition, Value a, Value b);
Value fma(Value a, Value b, Value c);
/// `lo <= i < hi`, for int64 scalars. Loops are split where it changes.
Value within(Value i, Value lo, Value hi);
/// Shifts zeros in from the left. The count is below the width.
Value shiftRightLogical(Value x, Value count);
/// 64 bits of Philox4x32-10, for int64 scalars.
Value randomBits(Value key, Value draw, Value index);

#define SDLC_UNARY(name, result) Value name(Value x);
#define SDLC_BINARY(name, result) Value name(Value a, Value b);
#include "sdlc/core/elementwise.def"

#define SDLC_UNARY_OPERATOR(op, name, result)                                                                          \
  inline Value operator op(Value x) { return name(x); }
#define SDLC_BINARY_OPERATOR(op, name, result)                                                                         \
  inline Value operator op(Value a, Value b) { return name(a, b); }
#include "sdlc/core/elementwise.def"

} // namespace sdlc::core
