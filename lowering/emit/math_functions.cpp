// Vector math comes inline where it can, then from SLEEF, and else from the C library, one lane at a time.
#include "lowering/emit/inline_math.h"
#include "lowering/emit/scalar_ops.h"

namespace sdlc::lowering {
namespace {

StringRef sleefAccuracy(StringRef function) {
#define SDLC_MATH(name, operands, accuracy)                                                                            \
  if (function == #name)                                                                                               \
    return accuracy;
#include "dialect/math_functions.def"
  return "";
}

/// SLEEF takes one register at a time.
Value callSleef(Emitter &b, StringRef function, ValueRange operands) {
  Type real = getElementTypeOrSelf(operands[0]);
  const int lanes = lanesOf(operands[0]), native = b.target.vectorBytes / bytesOf(real);
  SmallVector<Value, 2> parts;
  for (int first = 0; first < lanes; first += native) {
    const auto arguments = llvm::map_to_vector(
        operands, [&](Value x) { return b.shuffle(x, x, native, [&](int k) { return (first + k) % lanes; }); });
    parts.push_back(b.call("Sleef_" + function + (real.isF64() ? "d" : "f") + Twine(native) + "_" +
                               sleefAccuracy(function) + b.target.sleefSuffix,
                           arguments[0].getType(), arguments));
  }
  for (size_t next = 0; next + 1 < parts.size(); next += 2)
    parts.push_back(b.shuffle(parts[next], parts[next + 1], 2 * lanesOf(parts[next]), [](int k) { return k; }));
  return b.shuffle(parts.back(), parts.back(), lanes, [](int k) { return k; });
}

} // namespace

Value emitMath(Emitter &b, StringRef function, ValueRange operands) {
  Value x = operands[0];
  Type real = getElementTypeOrSelf(x);
  if (lanesOf(x) == 0)
    return b.call(function + (real.isF64() ? "" : "f"), real, operands);
  if (Value result = emitInlineMath(b, function, operands))
    return result;
  if (!sleefAccuracy(function).empty())
    return callSleef(b, function, operands);
  Value result = x;
  for (int lane = 0; lane < lanesOf(x); ++lane) {
    const auto scalars =
        llvm::map_to_vector(operands, [&](Value each) -> Value { return vector::ExtractOp::create(b, each, lane); });
    result = vector::InsertOp::create(b, emitMath(b, function, scalars), result, lane);
  }
  return result;
}

} // namespace sdlc::lowering
