#include "lowering/sstep/steps.h"

#include "lowering/sstep/guard.h"
#include "lowering/sstep/records.h"

#include <llvm/Support/SaveAndRestore.h>

namespace sdlc::lowering::sstep {
namespace {

bool prints(Operation *op) {
  return op->walk([](PrintOp) { return WalkResult::interrupt(); }).wasInterrupted();
}

class Stepper {
public:
  Stepper(Builder &b, const Span &span, const Start &start, const Basis &basis)
      : b(b), span(span), loop(span.loop), start(start), basis(basis), guard(b, basis), mapping(start.values),
        quiet(span.isGuarded()) {}

  Steps run() {
    for (auto [vector, phase] : span.phaseOf)
      if (span.isInvariant(vector))
        unitVectors[vector] = unitVector(vector);
    Values inits;
    for (Value carried : loop.getCarried())
      inits.push_back(span.records.contains(carried) ? emptyLog(b, span, basis, span.records.at(carried))
                      : span.isWide(carried)         ? unitVector(carried)
                                                     : mapping.lookup(carried));
    auto body = [&](Value counter, ValueRange carried) {
      step = counter;
      before = carried;
      mapping.map(loop.getBody()->getArgument(0), b.add(start.counter, step));
      mapping.map(loop.getCarried(), carried);
      translate(*loop.getBody());
      printDeferred();
      return joined(passed(loop.getBody()->getTerminator()->getOperands(), loop.getCarried()),
                    b.add(step, b.integer(1)), b.flag(false));
    };
    SmallVector<int64_t> fixed = fixedAxes(span);
    for (auto [axes, carried] : llvm::zip(fixed, loop.getCarried()))
      axes = span.records.contains(carried) ? 3 : span.isWide(carried) ? 1 : axes;
    Values results = b.loop(b.select(basis.usable, basis.steps, b.integer(0)),
                            joined(inits, b.integer(0), b.flag(false)), body, fixed);
    Value exited = results.pop_back_val(), completed = results.pop_back_val();
    return {results, completed, exited};
  }

private:
  Value indicator(Value row, Value wanted) { return b.select(b.equal(row, wanted), b.real(1), b.real(0)); }

  Value unitVector(Value source) {
    return b.array(basis.rows[span.phaseOf.lookup(source)], b.getF64Type(),
                   [&](ValueRange at) { return indicator(at[0], basis.rowOfSource.at(source)); });
  }

  Coordinates coordinatesOf(Value vector) const {
    return {span.isInvariant(vector) ? unitVectors.at(vector) : mapping.lookup(vector), span.phaseOf.lookup(vector)};
  }

  Values mapped(ValueRange values) const { return mapAll(mapping, values); }

  /// What a terminator or an exit passes to `names`.
  Values passed(ValueRange values, ValueRange names) const {
    Values translated = mapped(values);
    for (auto [each, value, name] : llvm::zip(translated, values, names))
      if (span.isWide(name))
        each = coordinatesOf(value).array;
    return translated;
  }

  /// Discards the iteration unless a condition holds. In a branch, that has to wait for the branch's end.
  void insist(Value condition) {
    if (branchHolds)
      branchHolds = b.both(branchHolds, condition);
    else if (!matchPattern(condition, m_One()))
      b.breakIf(b.isNot(condition), before);
  }

  /// Lines are printed once their iteration can no longer be discarded.
  void printDeferred() {
    const IRMapping kept = mapping;
    const llvm::SaveAndRestore loud(quiet, false);
    const llvm::SaveAndRestore passedAlready(branchHolds, b.flag(true));
    for (Operation *op : deferred)
      translate(op);
    mapping = kept;
  }

  void translate(Block &block) {
    for (Operation &op : block.without_terminator()) {
      if (quiet && &block == loop.getBody() && prints(&op))
        deferred.push_back(&op);
      b.setLoc(op.getLoc());
      translate(&op);
      if (auto found = undecided.find(&op); found != undecided.end())
        for (const auto &[result, product] : found->second)
          insist(b.either(product.accurate, guard.cannotChange(result, product, pathToComparison(result), mapping)));
      undecided.erase(&op);
      for (Value result : op.getResults())
        if (span.accumulators.contains(result))
          insist(guard.keepsDigits(coordinatesOf(result)));
    }
    b.setLoc(loop.getLoc());
  }

  void translate(Operation *op) {
    if (auto branch = dyn_cast<scf::IfOp>(op))
      return translate(branch);
    if (auto exit = dyn_cast<BreakIfOp>(op))
      return translate(exit);
    if (auto check = dyn_cast<RequireOp>(op); check && op->getParentOp() == loop)
      return translate(check);
    if (const auto *found = span.products.find(op); found != span.products.end())
      return multiply(cast<MapOp>(op), found->second);
    if (Value matrix = isa<MapOp, ReshapeOp>(op) ? op->getResult(0) : nullptr; span.records.contains(matrix))
      return mapping.map(matrix, isa<ReshapeOp>(op)
                                     ? mapping.lookup(op->getOperand(0))
                                     : appendToLog(b, span, basis, span.records.at(matrix), step, mapping));
    if (op->getNumResults() > 0 && span.phaseOf.contains(op->getResult(0)))
      return mapping.map(op->getResult(0), transform(op));
    auto isSpanned = [&](Value value) { return span.isWide(value) && !span.ahead.values.contains(value); };
    if (llvm::any_of(op->getResults(), isSpanned) || (quiet && isa<PrintOp>(op)))
      return;
    if (Operation *copy = replay(b, span, basis, op, step, mapping); copy != nullptr && quiet)
      copy->walk([](PrintOp print) { print.erase(); });
  }

  void translate(BreakIfOp exit) {
    Value leaves = mapping.lookupOrDefault(exit.getCondition());
    if (!deferred.empty())
      b.branch(leaves, [&](bool taken) {
        if (taken)
          printDeferred();
        return Values();
      });
    b.breakIf(leaves, joined(passed(exit.getValues(), loop.getCarried()), step, b.flag(true)));
  }

  void translate(RequireOp check) {
    Value holds = mapping.lookupOrDefault(check.getCondition());
    if (span.isInvariant(check.getCondition()))
      return; // No block runs unless it holds.
    if (span.kind == BasisKind::Samples && span.ahead.values.contains(check.getCondition())) {
      replayCheck(b, basis, check, step);
    } else if (span.isGuarded()) {
      insist(holds);
      RequireOp::create(b, check.getDeferrable(), holds, "", ValueRange());
    } else {
      b.clone(*check, mapping);
    }
  }

  void translate(scf::IfOp branch) {
    bool guards = false;
    Values results = b.branch(mapping.lookupOrDefault(branch.getCondition()), [&](bool taken) {
      const llvm::SaveAndRestore inner(branchHolds, b.flag(true));
      Block *block = taken ? branch.thenBlock() : branch.elseBlock();
      if (block == nullptr)
        return Values{branchHolds};
      translate(*block);
      guards |= !matchPattern(branchHolds, m_One());
      return joined(passed(block->getTerminator()->getOperands(), branch.getResults()), branchHolds);
    });
    mapping.map(branch.getResults(), results);
    if (guards)
      insist(results.back());
  }

  Value rowOf(const Factor &factor, Value j) {
    Value first = basis.firstRows[factor.panel];
    if (span.panels[factor.panel].varies)
      first = b.add(first, b.mul(step, basis.widths[factor.panel]));
    return j ? b.add(first, j) : first;
  }

  /// The coordinates of a wide result.
  Value transform(Operation *op) {
    if (auto reshape = dyn_cast<ReshapeOp>(op); reshape && !span.applications.contains(op))
      return coordinatesOf(reshape.getArray()).array;
    const int phase = span.phaseOf.lookup(op->getResult(0));
    const auto *application = span.applications.find(op);
    if (application == span.applications.end())
      return b.array(basis.rows[phase], b.getF64Type(), [&](ValueRange at) { return combine(cast<MapOp>(op), at[0]); });
    int64_t closing = 0;
    for (auto [chain, source] : llvm::enumerate(span.chains))
      closing |= int64_t{span.phaseOf.lookup(source) == phase} << chain;
    return b.call("shift_chains",
                  joined(coordinatesOf(application->second.input).array, b.integer(std::ssize(span.chains)),
                         b.integer(closing), basis.levels, basis.interval.pack()),
                  b.empty(basis.rows[phase], b.getF64Type()));
  }

  /// One coordinate of a linear combination: its own body, in double, with a row of the basis for the wide index.
  Value combine(MapOp map, Value row) {
    const DenseMap<Operation *, Factor> &terms = span.combinations.at(map);
    const DenseSet<Value> dependent = dependentValues(map, span.wide.indicesOf(map));
    const Factor &any = terms.begin()->second;
    IRMapping local;
    Value j;
    if (any.free >= 0) {
      j = b.sub(row, rowOf(any, nullptr));
      local.map(map.getBody()->getArgument(any.free), j);
    }
    auto valueOf = [&](Value value) {
      return local.contains(value) ? local.lookup(value) : mapping.lookupOrDefault(value);
    };
    for (Operation &op : *map.getBody()) {
      if (isa<StoreOp>(op))
        continue;
      Value result = op.getResult(0);
      if (auto term = terms.find(&op); term != terms.end()) {
        const Factor &factor = term->second;
        local.map(result, factor.vector ? b.load(coordinatesOf(factor.vector).array, row)
                          : j           ? b.real(1)
                                        : indicator(row, rowOf(factor, nullptr)));
      } else if (!dependent.contains(result)) {
        local.map(result, b.cloneWith(&op, llvm::map_to_vector(op.getOperands(), valueOf)));
        if (auto load = local.lookup(result).getDefiningOp<LoadOp>())
          load.setInbounds(false);
      } else if (isa<arith::ExtFOp, arith::TruncFOp>(op) && local.contains(op.getOperand(0))) {
        local.map(result, local.lookup(op.getOperand(0)));
      } else if (isa<FloatType>(result.getType()) && !isa<LoadOp>(op) &&
                 llvm::all_of(op.getOperands(),
                              [&](Value each) { return local.contains(each) || !dependent.contains(each); })) {
        const auto operands = llvm::map_to_vector(op.getOperands(), [&](Value operand) {
          return isa<FloatType>(operand.getType()) ? b.widen(valueOf(operand)) : valueOf(operand);
        });
        local.map(result, b.cloneWith(&op, operands));
        local.lookup(result).setType(b.getF64Type());
      }
    }
    Value element = local.lookup(map.getStores()[0].getValue());
    if (!j)
      return element;
    Value counts = WithinOp::create(b, j, b.integer(0), basis.widths[any.panel]);
    // Implicit zeros stay zero, even times NaN.
    if (map.isSparse())
      counts = b.both(counts, b.isNot(b.equal(b.load(basis.norms[0], row), b.real(0))));
    return b.select(counts, element, b.real(0));
  }

  void multiply(MapOp map, std::array<Factor, 2> factors) {
    Value result = map.getResult(0), init = mapping.lookupOrDefault(map.getInits()[0]);
    const Type type = getElementTypeOrSelf(result);
    if (factors[0].vector)
      std::swap(factors[0], factors[1]);
    const Factor &left = factors[0], &right = factors[1];
    std::optional<GuardedProduct> product;
    Value image;
    if (left.vector) {
      product = guard.product(coordinatesOf(left.vector), coordinatesOf(right.vector));
      const SmallVector<Operation *> path = pathToComparison(result);
      if (path.empty() || !matchPattern(init, m_AnyZeroFloat()))
        insist(product->accurate);
      else
        undecided[path.back()].emplace_back(result, *product);
    } else if (span.needsGuard(factors)) {
      image = guard.image(0, coordinatesOf(right.vector));
      insist(guard.isAccurate(coordinatesOf(right.vector)));
    }

    // The map itself, without its wide indices, or with an index over the basis in their place.
    const bool overBasis = !product && !image && right.vector;
    SmallVector<int> kept;
    Values extents;
    for (auto [axis, extent] : llvm::enumerate(map.getExtents())) {
      if ((span.wide.indicesOf(map) & axisBit(static_cast<int>(axis))) == 0) {
        kept.push_back(static_cast<int>(axis));
        extents.push_back(mapping.lookupOrDefault(extent));
      }
    }
    if (overBasis)
      extents.push_back(basis.rows[0]);
    auto body = [&](ValueRange at) {
      auto index = [&](int axis) { return axis < 0 ? Value() : at[llvm::find(kept, axis) - kept.begin()]; };
      auto row = [&](const Factor &factor) { return rowOf(factor, index(factor.free)); };
      Values stored;
      if (product)
        stored = {product->isSquare ? b.max(product->value, b.real(0)) : product->value};
      else if (image)
        stored = {b.load(image, row(left))};
      else
        stored = {b.load(basis.grams.at({0, 0}), {row(left), overBasis ? at.back() : row(right)})};
      if (overBasis)
        stored[0] = b.mul(stored[0], b.load(coordinatesOf(right.vector).array, at.back()));
      for (Value subscript : map.getStores()[0].getIndices()) {
        auto own = dyn_cast<BlockArgument>(subscript);
        stored.push_back(own && own.getOwner() == map.getBody() ? index(static_cast<int>(own.getArgNumber()))
                                                                : mapping.lookupOrDefault(subscript));
      }
      return stored;
    };
    if (!isArray(result)) {
      Value sum = extents.empty() ? body({})[0] : b.map(extents, b.real(0), Combiner::Add, body);
      sum = b.convert(sum, type);
      return mapping.map(result, matchPattern(init, m_AnyZeroFloat()) ? sum : b.add(init, sum));
    }
    const Values shape = mapped(map.getInits()[0].getDefiningOp<FullOp>().getExtents());
    Value sums = b.map(extents, b.zeros(shape), Combiner::Add, body);
    mapping.map(result, b.array(shape, type, [&](ValueRange at) { return b.convert(b.load(sums, at), type); }));
  }

  Builder &b;
  const Span &span;
  LoopOp loop;
  const Start &start;
  const Basis &basis;
  Guard guard;
  IRMapping mapping;
  DenseMap<Value, Value> unitVectors; ///< The coordinates of invariant vectors.

  Value step;
  Values before;     ///< What the narrow loop carries at the start of this step.
  Value branchHolds; ///< In a branch, whether it has passed the guard so far.
  bool quiet;
  SmallVector<Operation *> deferred;
  /// Products that a later comparison decides on.
  DenseMap<Operation *, SmallVector<std::pair<Value, GuardedProduct>, 1>> undecided;
};

} // namespace

Steps runOnCoordinates(Builder &b, const Span &span, const Start &start, const Basis &basis) {
  return Stepper(b, span, start, basis).run();
}

SmallVector<int64_t> fixedAxes(const Span &span) {
  LoopOp loop = span.loop;
  SmallVector<int64_t> fixed;
  for (auto [number, carried] : llvm::enumerate(loop.getCarried()))
    fixed.push_back(
        static_cast<int64_t>(span.isWide(carried) ? axisBit(rankOf(carried)) - 1 : loop.getFixedAxes(number)));
  return fixed;
}

} // namespace sdlc::lowering::sstep
