// Vector math. A call spills every vector register, so the functions that solvers use most are inline; SLEEF has the
// rest.
#include "lowering/cpu/scalar_ops.h"

#include <numbers>

namespace sdlc::lowering {
namespace {

class InlineMath {
public:
  InlineMath(Emitter &b, Type real)
      : b(b), real(real), bits(b.getIntegerType(real.getIntOrFloatBitWidth())), wide(real.isF64()),
        fractionBits(wide ? 52 : 23), bias(wide ? 1023 : 127),
        // With few enough digits that its product with any exponent is exact.
        ln2High(wide ? 0x1.62e42feep-1 : 0x1.62ep-1),
        ln2Low(wide ? 0x1.a39ef35793c76p-33 : std::numbers::ln2 - ln2High) {}

  /// 2^k is applied in two halves, so that results overflow and underflow as they should.
  Value exp(Value x) {
    const auto [k, p] = reduce(clamp(x, wide ? -746 : -104, wide ? 710 : 89));
    Value half = b.apply<arith::ShRSIOp>(k, 1), first = powerOfTwo(half);
    return b.mul(b.mulAdd(p, first, first), powerOfTwo(b.sub(k, half)));
  }

  /// 2^k (1 + p) - 1 = 2 (2^(k-1) p + (2^(k-1) - 1/2))
  Value expm1(Value x) {
    const auto [k, p] = reduce(clamp(x, -40, wide ? 710 : 89));
    Value scale = powerOfTwo(b.sub(k, 1));
    return b.select(b.less(math::AbsFOp::create(b, x), 0x1p-60), x, b.mul(b.mulAdd(p, scale, b.sub(scale, 0.5)), 2));
  }

  Value tanh(Value x) {
    Value t = expm1(clamp(b.mul(math::AbsFOp::create(b, x), 2), 0, 40));
    return math::CopySignOp::create(b, b.apply<arith::DivFOp>(t, b.add(t, 2)), x);
  }

  /// x = 2^e (1 + f) with 1 + f in [1/sqrt 2, sqrt 2), and log(1 + f) = 2 atanh s for s = f / (2 + f).
  Value log(Value x) {
    Value subnormal = b.less(x, std::ldexp(1.0, 1 - bias));
    Value word = b.convert<arith::BitcastOp>(b.select(subnormal, b.mul(x, 0x1p54), x), bits);
    Value lowest = b.convert<arith::BitcastOp>(b.constant(real, std::numbers::sqrt2 / 2), bits);
    Value exponent = b.apply<arith::ShRSIOp>(b.sub(word, lowest), fractionBits);
    Value f = b.sub(b.convert<arith::BitcastOp>(b.sub(word, b.apply<arith::ShLIOp>(exponent, fractionBits)), real), 1);
    Value e = b.convert<arith::SIToFPOp>(wide ? b.convert<arith::TruncIOp>(exponent, b.getI32Type()) : exponent, real);
    e = b.select(subnormal, b.sub(e, 54), e);
    Value s = b.apply<arith::DivFOp>(f, b.add(f, 2)), z = b.mul(s, s);
    Value series = polynomial(z, wide ? 10 : 4, [](int n) { return 2.0 / (2 * n + 3); });
    Value correction = b.mulAdd(s, b.sub(b.mul(z, series), f), b.mul(e, ln2Low));
    Value special =
        b.select(b.less(x, 0), b.constant(real, NAN), b.select(b.equal(x, 0), b.constant(real, -HUGE_VAL), x));
    return b.select(isPositiveFinite(x), b.mulAdd(e, ln2High, b.add(f, correction)), special);
  }

  /// log u, plus what rounding took from u = 1 + x times the derivative.
  Value log1p(Value x) {
    Value u = b.add(x, 1), lost = b.apply<arith::DivFOp>(b.sub(x, b.sub(u, 1)), u);
    return b.select(b.equal(u, 1), x, b.add(log(u), b.select(isPositiveFinite(u), lost, 0)));
  }

private:
  Value isPositiveFinite(Value x) { return b.both(b.less(b.constant(real, 0), x), b.less(x, HUGE_VAL)); }

  /// NaN stays.
  Value clamp(Value x, double low, double high) {
    Value floor = b.constant(real, low), ceiling = b.constant(real, high);
    x = b.select(b.less(x, floor), floor, x);
    return b.select(b.less(ceiling, x), ceiling, x);
  }

  Value powerOfTwo(Value k) {
    return b.convert<arith::BitcastOp>(b.apply<arith::ShLIOp>(b.add(k, bias), fractionBits), real);
  }

  /// Horner's rule on the even and the odd terms side by side, which halves the latency.
  Value polynomial(Value x, int terms, function_ref<double(int)> coefficient) {
    Value square = b.mul(x, x);
    std::array<Value, 2> parts;
    for (int n = terms; n-- > 0;)
      parts[n % 2] =
          parts[n % 2] ? b.mulAdd(parts[n % 2], square, coefficient(n)) : b.constant(x.getType(), coefficient(n));
    return b.mulAdd(parts[1], x, parts[0]);
  }

  /// k and p with exp x = 2^k (1 + p). Adding 1.5 * 2^fractionBits rounds to an integer, and leaves it in the low bits.
  std::pair<Value, Value> reduce(Value x) {
    Value shift = b.constant(real, std::ldexp(1.5, fractionBits));
    Value shifted = b.mulAdd(x, std::numbers::log2e, shift), k = b.sub(shifted, shift);
    Value r = b.mulAdd(k, -ln2Low, b.mulAdd(k, -ln2High, x));
    Value series = polynomial(r, wide ? 12 : 6, [](int n) { return 1 / std::tgamma(n + 3.0); });
    return {b.sub(b.convert<arith::BitcastOp>(shifted, bits), b.convert<arith::BitcastOp>(shift, bits)),
            b.mulAdd(b.mul(r, r), series, r)};
  }

  Emitter &b;
  Type real, bits;
  bool wide;
  int fractionBits, bias;
  double ln2High, ln2Low;
};

StringRef sleefAccuracy(StringRef function) {
#define SDLC_MATH(name, operands, accuracy)                                                                            \
  if (function == #name)                                                                                               \
    return accuracy;
#include "dialect/math_functions.def"
  return "";
}

/// A vector is half, one or two of the CPU's registers.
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
  return b.shuffle(parts.front(), parts.back(), lanes, [](int k) { return k; });
}

} // namespace

Value emitMath(Emitter &b, StringRef function, ValueRange operands) {
  Value x = operands[0];
  Type real = getElementTypeOrSelf(x);
  if (lanesOf(x) == 0)
    return b.call(function + (real.isF64() ? "" : "f"), real, operands);
  for (auto [name, method] : {std::pair{"exp", &InlineMath::exp},
                              {"expm1", &InlineMath::expm1},
                              {"log", &InlineMath::log},
                              {"log1p", &InlineMath::log1p},
                              {"tanh", &InlineMath::tanh}})
    if (function == name)
      return (InlineMath(b, real).*method)(x);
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
