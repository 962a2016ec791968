// A copy of the loop that keeps only its draws and their checks runs ahead, and stacks what each step will pick. Wide
// work on the picks then happens once for the whole block.
#include "lowering/sstep/basis.h"

namespace sdlc::lowering::sstep {
namespace {

class Panels {
public:
  Panels(Builder &b, const Span &span, const Start &start, Basis &basis)
      : b(b), span(span), loop(span.loop), start(start), basis(basis) {}

  void build() {
    if (span.kind == BasisKind::Samples) {
      findNeeds();
      lookAhead();
    }
    for (Operation *op : span.ahead.batched)
      if (needed.contains(op))
        TypeSwitch<Operation *>(op).Case<MapOp, LoadOp>([&](auto reader) { batch(reader); });
    if (span.phases.empty())
      return;
    Value rows = b.integer(0);
    Values counts;
    for (const Panel &panel : span.panels) {
      basis.firstRows.push_back(rows);
      basis.widths.push_back(widthOf(panel));
      counts.push_back(panel.varies ? b.mul(basis.steps, widthOf(panel)) : widthOf(panel));
      rows = b.add(rows, counts.back());
    }
    startBasis(b, span, start, basis, 0, rows);
    for (size_t number = 0; number < counts.size(); ++number)
      fill(number, counts[number]);
  }

private:
  Value widthOf(const Panel &panel) { return panel.free < 0 ? b.integer(1) : panel.map().getExtents()[panel.free]; }
  static bool isScattered(const Panel &panel) { return panel.varies && panel.map().isSparse(); }
  Value nextOf(Value carried) {
    return loop.getBody()->getTerminator()->getOperand(cast<BlockArgument>(carried).getArgNumber() - 1);
  }

  /// Takes in the work behind a value. With `stacks`, something outside the loop that looks ahead reads it.
  void need(Value value, bool stacks) {
    if (span.isInvariant(value))
      return;
    Operation *op = value.getDefiningOp();
    if (value.getParentBlock() != loop.getBody()) {
      if (op != nullptr)
        for (Value operand : op->getOperands())
          need(operand, stacks);
      return;
    }
    if (stacks && span.ahead.values.contains(value))
      stacked.insert(value);
    if (op != nullptr && needed.insert(op).second)
      for (Value operand : usedValues(op))
        need(operand, span.ahead.batched.contains(op));
    else if (op == nullptr && value != loop.getBody()->getArgument(0) && carried.insert(value))
      need(nextOf(value), false);
  }

  void findNeeds() {
    for (Panel panel : span.panels) {
      need(panel.load, !panel.map().isSparse());
      for (Value array : panel.map().getPattern())
        need(array, false);
    }
    for (Operation *op : span.ahead.batched)
      if (!span.isWide(op->getResult(0)) && !span.products.contains(op))
        need(op->getResult(0), false);
    for (RequireOp check : loop.getBody()->getOps<RequireOp>()) {
      if (span.ahead.values.contains(check.getCondition())) {
        need(check.getCondition(), false);
        needed.insert(check);
      }
    }
    // The steps themselves read what was drawn, rather than draw again.
    for (Operation &op : *loop.getBody())
      for (Value value : usedValues(&op))
        if (!needed.contains(&op) && !isa<YieldOp, BreakIfOp>(op) && !span.isWide(value) &&
            span.ahead.values.contains(value) && needed.contains(value.getDefiningOp()) && steadyExtents(loop, value))
          stacked.insert(value);
  }

  Values extentsOf(Value value, const IRMapping &mapping) {
    return llvm::map_to_vector<6>(*steadyExtents(loop, value),
                                  [&](Value each) { return mapping.lookupOrDefault(each); });
  }

  /// Adds a sparse panel's entries to `into`, at the position that `place` gives for a vector's number.
  Value scatter(Panel panel, const IRMapping &mapping, Value into, function_ref<Values(Value)> place) {
    auto mapped = [&](ValueRange values) {
      return llvm::map_to_vector(values, [&](Value each) { return mapping.lookupOrDefault(each); });
    };
    auto body = [&](ValueRange at) {
      Value entry = b.load(mapping.lookupOrDefault(panel.load.getArray()), at.back());
      return joined(b.widen(entry), place(at[panel.free]), at[panel.wide]);
    };
    Values extents(mapped(panel.map().getExtents().take_front(2)));
    if (panel.varies)
      extents[panel.wide] = wholeLength;
    return b.map(extents, into, Combiner::Add, body, mapped(panel.map().getPattern()));
  }

  void lookAhead() {
    wholeLength = b.whole(span.wide.extent);
    Values inits;
    for (Value value : stacked)
      inits.push_back(b.zeros(joined(basis.steps, extentsOf(value, start.values)), getElementTypeOrSelf(value)));
    for (const Panel &panel : llvm::make_filter_range(span.panels, isScattered))
      inits.push_back(b.zeros({basis.steps, start.values.lookupOrDefault(widthOf(panel)), wholeLength}));
    SmallVector<int64_t> fixed;
    Values first;
    for (Value value : carried) {
      first.push_back(start.values.lookup(value));
      fixed.push_back(static_cast<int64_t>(loop.getFixedAxes(cast<BlockArgument>(value).getArgNumber() - 1)));
    }
    auto body = [&](Value step, ValueRange state) {
      IRMapping mapping = start.values;
      mapping.map(loop.getBody()->getArgument(0), b.add(start.counter, step));
      mapping.map(carried, state);
      for (Operation &op : *loop.getBody()) {
        if (!needed.contains(&op) || span.ahead.batched.contains(&op))
          continue;
        if (auto check = dyn_cast<RequireOp>(op)) {
          // The classical loop reports the failure, unless it leaves first. The check stays to hold work below it.
          b.breakIf(b.isNot(mapping.lookup(check.getCondition())), state);
          RequireOp::create(b, check.getDeferrable(), mapping.lookup(check.getCondition()), "", ValueRange());
        } else {
          b.cloneNarrow(&op, mapping);
        }
      }
      Values next =
          llvm::map_to_vector<6>(carried, [&](Value value) { return mapping.lookupOrDefault(nextOf(value)); });
      for (Value value : stacked)
        next.push_back(b.setRow(state[next.size()], step, extentsOf(value, mapping), [&](ValueRange at) {
          return at.empty() ? mapping.lookup(value) : b.load(mapping.lookup(value), at);
        }));
      for (const Panel &panel : llvm::make_filter_range(span.panels, isScattered))
        next.push_back(scatter(panel, mapping, state[next.size()], [&](Value j) { return Values{step, j}; }));
      return joined(next, b.add(step, b.integer(1)));
    };
    const Values results = b.loop(basis.steps, joined(first, inits, b.integer(0)), body, fixed);
    const Value *result = results.begin() + first.size();
    for (Value value : stacked)
      basis.stacks[value] = *result++;
    for (Panel panel : llvm::make_filter_range(span.panels, isScattered))
      basis.stacks[panel.load] = *result++;
    basis.steps = b.whole(*result);
  }

  /// Copies the computation of a value in a map's body, as step `step` would do it.
  Value atStep(Value value, Value step, IRMapping &mapping, bool trusts) {
    if (mapping.contains(value) || span.isInvariant(value))
      return mapping.lookupOrDefault(value);
    if (Value stack = basis.stacks.lookup(value))
      return b.load(stack, step);
    Operation *op = value.getDefiningOp();
    auto load = dyn_cast<LoadOp>(op);
    Values operands;
    for (Value operand : load ? ValueRange(load.getIndices()) : ValueRange(op->getOperands()))
      operands.push_back(atStep(operand, step, mapping, trusts));
    Value copy;
    if (!load)
      copy = b.cloneWith(op, operands);
    else if (Value stack = basis.stacks.lookup(load.getArray()))
      copy = b.load(stack, joined(step, operands), trusts && load.getInbounds());
    else
      copy = b.load(load.getArray(), operands, trusts && load.getInbounds());
    mapping.map(value, copy);
    return copy;
  }

  void batch(MapOp map) {
    Values inits;
    for (Value init : map.getInits()) {
      const Values extents = joined(basis.steps, isArray(init) ? extentsOf(init, {}) : Values());
      const Type element = getElementTypeOrSelf(init);
      auto full = init.getDefiningOp<FullOp>();
      inits.push_back(init.getDefiningOp<EmptyOp>() ? b.empty(extents, element)
                                                    : FullOp::create(b, arrayType(extents.size(), element),
                                                                     full ? full.getValue() : init, extents));
    }
    auto all = MapOp::create(b, joined(basis.steps, map.getExtents()), ValueRange(), inits);
    {
      const OpBuilder::InsertionGuard guard(b);
      b.setInsertionPointToStart(all.getBody());
      Value step = all.getBody()->getArgument(0);
      IRMapping mapping;
      mapping.map(map.getBody()->getArguments(), all.getBody()->getArguments().drop_front());
      for (StoreOp store : map.getStores()) {
        Values at{step};
        for (Value index : store.getIndices())
          at.push_back(atStep(index, step, mapping, true));
        StoreOp::create(b, store.getCombiner(), atStep(store.getValue(), step, mapping, true), at, store.getInbounds());
      }
    }
    for (auto [result, stack] : llvm::zip(map.getResults(), all.getResults()))
      basis.stacks[result] = stack;
  }

  void batch(LoadOp load) {
    Value stack = b.array(basis.steps, load.getType(), [&](ValueRange at) {
      IRMapping mapping;
      return atStep(load, at[0], mapping, true);
    });
    basis.stacks[load] = stack;
  }

  void fill(size_t number, Value count) {
    Panel panel = span.panels[number];
    Value first = basis.firstRows[number], width = basis.widths[number], &vectors = basis.vectors[0];
    if (panel.map().isSparse() && !panel.varies) {
      vectors = scatter(panel, {}, vectors, [&](Value j) { return Values{b.add(first, j)}; });
      return;
    }
    vectors = b.map({b.whole(count), span.wide.extent}, vectors, Combiner::Assign, [&](ValueRange at) {
      Value step = b.div(at[0], width), j = panel.varies ? b.sub(at[0], b.mul(step, width)) : at[0];
      IRMapping mapping;
      mapping.map(panel.map().getBody()->getArgument(panel.wide), at[1]);
      if (panel.free >= 0)
        mapping.map(panel.map().getBody()->getArgument(panel.free), j);
      // A load in a branch may rest on a check that has not been made.
      Value element = isScattered(panel) ? b.load(basis.stacks[panel.load], {step, j, at[1]})
                                         : atStep(panel.load, step, mapping, panel.map()->getParentOp() == loop);
      return Values{b.widen(element), b.add(first, at[0]), at[1]};
    });
  }

  Builder &b;
  const Span &span;
  LoopOp loop;
  const Start &start;
  Basis &basis;
  DenseSet<Operation *> needed;
  SetVector<Value> carried, stacked;
  Value wholeLength; ///< Of sparse samples, which each rank takes from its own copy of the matrix.
};

} // namespace

void buildPanels(Builder &b, const Span &span, const Start &start, Basis &basis) {
  Panels(b, span, start, basis).build();
}

} // namespace sdlc::lowering::sstep
