// A chain takes a source once round the phases for each level. With W the word of that round, level l is a polynomial
// of degree l in W, applied to the source; runtime/sstep/recurrence.h says which. The phases between hold the
// operators' images of it.
#include "lowering/sstep/basis.h"

namespace sdlc::lowering::sstep {
namespace {

/// Makes a copy of a float map compute in double wherever it depends on arrays that have become double.
void widenBody(Builder &b, MapOp map) {
  DenseSet<Value> widened;
  for (Operation &op : llvm::make_early_inc_range(*map.getBody())) {
    auto load = dyn_cast<LoadOp>(op);
    if (load ? load.getType() == getElementTypeOrSelf(load.getArray())
             : llvm::none_of(op.getOperands(), [&](Value operand) { return widened.contains(operand); }))
      continue;
    if (isa<arith::ExtFOp, arith::TruncFOp>(op)) {
      op.replaceAllUsesWith(op.getOperands());
      op.erase();
      continue;
    }
    const OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(&op);
    for (OpOperand &operand : op.getOpOperands())
      if (operand.get().getType().isF32())
        operand.set(b.widen(operand.get()));
    for (Value result : op.getResults()) {
      result.setType(b.getF64Type());
      widened.insert(result);
    }
  }
}

/// Applies an operator in double. In float, the cancellation that any basis brings would leave too few digits.
Value apply(Builder &b, const Operator &linear, Value vector) {
  IRMapping mapping;
  mapping.map(linear.input, vector);
  for (Operation *op : linear.ops) {
    auto map = dyn_cast<MapOp>(op);
    const bool widens = map && getElementTypeOrSelf(map.getResult(0)).isF32();
    if (widens && isFresh(map.getInits()[0])) {
      const Values extents = extentsOf(b, map.getInits()[0]);
      mapping.map(map.getInits()[0], isZeros(map.getInits()[0]) ? b.zeros(extents) : b.empty(extents, b.getF64Type()));
    }
    // A sparse layout needs entries of its vectors' type.
    if (const auto factors = widens && map.isSparse() ? factorsOf(map) : std::nullopt)
      for (LoadOp load : *factors)
        if (Value entries = load.getArray(); !mapping.contains(entries))
          mapping.map(entries, b.array(extentsOf(b, entries), b.getF64Type(),
                                       [&](ValueRange at) { return b.widen(b.load(entries, at)); }));
    Operation *copy = b.clone(*op, mapping);
    copy->getResult(0).setType(arrayType(rankOf(op->getResult(0)), b.getF64Type()));
    if (widens)
      widenBody(b, cast<MapOp>(copy));
  }
  return mapping.lookup(linear.output());
}

} // namespace

void buildChains(Builder &b, const Span &span, const Start &start, Basis &basis) {
  const size_t count = span.chains.size(), phases = span.phases.size();
  Value chains = b.integer(static_cast<int64_t>(count)), one = b.integer(1);
  Value applications = b.mul(basis.steps, b.integer(span.depth));
  basis.levels = b.div(b.add(applications, b.integer(span.period - 1)), b.integer(span.period));
  for (auto [number, phase] : llvm::enumerate(span.phases))
    startBasis(b, span, start, basis, static_cast<int>(number),
               phase.next < 0 ? b.integer(0) : b.mul(b.add(basis.levels, one), chains));

  auto store = [&](Values &vectors, int phase, Value level, size_t chain, Value vector) {
    Value row = b.add(b.mul(level, chains), b.integer(static_cast<int64_t>(chain)));
    vectors[phase] =
        b.setRow(vectors[phase], row, span.phases[phase].shape, [&](ValueRange at) { return b.load(vector, at); });
  };
  Values latest, earlier;
  for (auto [chain, source] : llvm::enumerate(span.chains)) {
    const int phase = span.phaseOf.lookup(source);
    Value vector = sourceValue(span, start, source);
    latest.push_back(b.array(span.phases[phase].shape, b.getF64Type(),
                             [&](ValueRange at) { return b.widen(b.load(vector, at, false)); }));
    earlier.push_back(latest.back());
    store(basis.vectors, phase, b.integer(0), chain, latest.back());
    basis.rowOfSource[source] = b.integer(static_cast<int64_t>(chain));
  }

  Value scale = b.div(b.real(1), b.host("recurrence_up", basis.interval.half, b.getF64Type()));
  basis.vectors = b.loop(basis.levels, joined(basis.vectors, latest, earlier), [&](Value level, ValueRange carried) {
    Values vectors = carried.take_front(phases), next;
    const ValueRange current = carried.slice(phases, count), previous = carried.take_back(count);
    Values shifts, downs;
    for (size_t chain = 0; chain < count; ++chain) {
      const Values position = joined(basis.interval.pack(), b.integer(static_cast<int64_t>(chain)), level);
      shifts.push_back(b.host("recurrence_shift", position, b.getF64Type()));
      downs.push_back(b.host("recurrence_down", position, b.getF64Type()));
    }
    for (size_t chain = 0; chain < count; ++chain) {
      const int home = span.phaseOf.lookup(span.chains[chain]);
      Value image = apply(b, span.phases[home].leaving, current[chain]);
      for (int phase = span.phases[home].next; phase != home; phase = span.phases[phase].next) {
        store(vectors, phase, level, chain, image);
        image = apply(b, span.phases[phase].leaving, image);
      }
      next.push_back(b.array(span.phases[home].shape, b.getF64Type(), [&](ValueRange at) {
        Value shifted = b.sub(b.load(image, at), b.mul(shifts[chain], b.load(current[chain], at)));
        return b.mul(scale, b.sub(shifted, b.mul(downs[chain], b.load(previous[chain], at))));
      }));
      store(vectors, home, b.add(level, one), chain, next.back());
    }
    return joined(vectors, next, current);
  });
  basis.vectors.truncate(phases);
}

Interval widenInterval(Builder &b, const Span &span, Basis &basis) {
  Interval wider{basis.interval.centre, basis.interval.half, b.integer(0)};
  for (auto [chain, source] : llvm::enumerate(span.chains)) {
    // A word of two symmetric operators is symmetric in the inner product of the first, if the loop forms that.
    const int home = span.phaseOf.lookup(source), next = span.phases[home].next;
    const int tests = span.period == 2 && basis.grams.contains(std::minmax({home, next})) ? next : home;
    Value result = b.call("widen_interval",
                          {basis.grams.at({home, home}), basis.grams.at(std::minmax({home, tests})),
                           b.integer(tests > home ? 1 : 0), b.integer(static_cast<int64_t>(chain)),
                           b.integer(std::ssize(span.chains)), basis.levels, basis.interval.centre, basis.interval.half,
                           basis.interval.damped, wider.centre, wider.half},
                          b.empty(b.whole(b.integer(4)), b.getF64Type()));
    auto isSet = [&](int64_t position) { return b.equal(b.load(result, b.integer(position)), b.real(1)); };
    wider = {b.load(result, b.integer(0)), b.load(result, b.integer(1)),
             b.add(wider.damped, b.select(isSet(2), b.integer(int64_t{1} << chain), b.integer(0)))};
    basis.usable = b.both(basis.usable, isSet(3));
  }
  return wider;
}

} // namespace sdlc::lowering::sstep
