#include "lowering/emit/scalar_ops.h"

namespace sdlc::lowering {
namespace {

/// The hardware traps on a divisor of 0, and of -1 under the least integer. For both, the quotient is a b.
Value floorDivide(Emitter &b, Value a, Value divisor, bool remainder) {
  Value special = b.inRange(b.add(divisor, 1), b.constant(divisor.getType(), 2));
  Value safe = b.select(special, b.constant(divisor.getType(), 1), divisor);
  Value quotient = b.apply<arith::DivSIOp>(a, safe), rest = b.sub(a, b.mul(quotient, safe));
  Value overshot = b.select(b.less(safe, 0), b.less(b.constant(a.getType(), 0), rest), b.less(rest, 0));
  if (remainder)
    return b.select(overshot, b.add(rest, safe), rest);
  return b.select(special, b.mul(a, divisor), b.select(overshot, b.sub(quotient, 1), quotient));
}

/// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). Each word is the low half of a 64-bit lane.
Value philox(Emitter &b, Value key, Value draw, Value index) {
  auto low = [&](Value word) { return b.apply<arith::AndIOp>(word, int64_t{0xFFFFFFFF}); };
  auto high = [&](Value word) { return b.apply<arith::ShRUIOp>(word, 32); };
  auto mix = [&](Value x, Value y, Value z) { return b.apply<arith::XOrIOp>(b.apply<arith::XOrIOp>(x, y), z); };
  std::array words{index, high(index), draw, high(draw)};
  std::array keys{key, high(key)};
  for (int round = 0; round < 10; ++round) {
    Value first = b.mul(low(words[0]), int64_t{0xD2511F53}), second = b.mul(low(words[2]), int64_t{0xCD9E8D57});
    words = {mix(high(second), words[1], keys[0]), second, mix(high(first), words[3], keys[1]), first};
    keys = {b.add(keys[0], int64_t{0x9E3779B9}), b.add(keys[1], int64_t{0xBB67AE85})};
  }
  return b.apply<arith::OrIOp>(low(words[0]), b.apply<arith::ShLIOp>(words[1], 32));
}

/// Selections around a plain conversion, which unlike LLVM's saturating one stay in vector registers.
Value saturate(Emitter &b, Value x, Type integer) {
  const unsigned width = integer.getIntOrFloatBitWidth();
  const double limit = std::ldexp(1.0, static_cast<int>(width) - 1);
  Value fits = b.less(math::AbsFOp::create(b, x), limit);
  Value whole = b.convert<arith::FPToSIOp>(b.select(fits, x, 0), integer);
  Value bound = b.select(b.less(x, 0), b.constant(integer, llvm::minIntN(width)), llvm::maxIntN(width));
  return b.select(fits, whole, b.select(b.equal(x, x), bound, 0));
}

} // namespace

Value emitScalarOp(Emitter &b, Operation *op, ValueRange x) {
  Type type = op->getResult(0).getType();
  if (isa<arith::MinimumFOp, arith::MaximumFOp>(op))
    return isa<arith::MinimumFOp>(op) ? b.min(x[0], x[1]) : b.max(x[0], x[1]);
  if (isa<FloorDivOp, ModOp>(op))
    return floorDivide(b, x[0], x[1], isa<ModOp>(op));
  if (isa<WithinOp>(op))
    return b.within(x[0], x[1], x[2]);
  if (isa<RandomOp>(op))
    return philox(b, x[0], x[1], x[2]);
  if (isa<ToIntOp>(op))
    return saturate(b, x[0], type);
  if (auto math = dyn_cast<MathOp>(op))
    return emitMath(b, math.getFunction(), x);
  // The ops of `arith` and `math` work on vectors as they are.
  Operation *copy = b.insert(op->clone());
  copy->setOperands(x);
  copy->getResult(0).setType(withLanes(type, x.empty() ? 0 : lanesOf(x.back())));
  return copy->getResult(0);
}

Value combine(Emitter &b, Combiner how, Value old, Value value) {
  switch (how) {
  case Combiner::Assign:
    return value;
  case Combiner::Add:
    return b.add(old, value);
  case Combiner::Mul:
    return b.mul(old, value);
  case Combiner::Min:
    return b.min(old, value);
  default:
    return b.max(old, value);
  }
}

Value combineLanes(Emitter &b, Combiner how, Value vector) {
  for (int half = lanesOf(vector) / 2; half > 0; half /= 2) {
    Value lower = b.shuffle(vector, vector, half, [](int k) { return k; });
    vector = combine(b, how, lower, b.shuffle(vector, vector, half, [&](int k) { return half + k; }));
  }
  return vector::ExtractOp::create(b, vector, 0);
}

Value identityOf(Emitter &b, Combiner how, Type type) {
  Type element = getElementTypeOrSelf(type);
  if (how == Combiner::Mul)
    return b.constant(type, 1);
  if (isa<FloatType>(element))
    return b.constant(type, how == Combiner::Add ? -0.0 : how == Combiner::Min ? HUGE_VAL : -HUGE_VAL);
  const unsigned width = element.getIntOrFloatBitWidth();
  if (how == Combiner::Add || width == 1)
    return b.constant(type, how == Combiner::Min ? 1 : 0);
  return b.constant(type, how == Combiner::Min ? llvm::maxIntN(width) : llvm::minIntN(width));
}

} // namespace sdlc::lowering
