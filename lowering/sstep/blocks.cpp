// The s-step form alternates between runs of blocks, for as long as they get somewhere, and stretches of the
// classical loop.
#include "lowering/sstep/blocks.h"

#include "lowering/partition/narrow_extents.h"
#include "lowering/sstep/choice.h"
#include "lowering/sstep/records.h"
#include "lowering/sstep/steps.h"

namespace sdlc::lowering::sstep {
namespace {

/// With samples or a constant basis, the guard's K leaves a product half of the digits of a double. Where blocks get
/// nowhere, the few steps that they keep would add error and save nothing, so K falls after one classical iteration and
/// again after longer stretches.
constexpr double kFirstLimit = 4.5e7, kWaryLimit = 1e6, kStrictLimit = 1e4;

/// What the loops around a block carry.
struct Progress {
  Values user;
  Value counter, exited;
  Value length; ///< Of the next block.
  Interval interval;

  Values pack() const { return joined(user, counter, exited, length, interval.pack()); }
  static Progress unpack(ValueRange values) {
    const ValueRange own = values.take_back(6);
    return {values.drop_back(6), own[0], own[1], own[2], {own[3], own[4], own[5]}};
  }
};

class BlockedForm {
public:
  BlockedForm(LoopOp classical, const Span &span)
      : span(span), loop(span.loop), classical(classical), b(loop.getLoc(), classical), fixed(fixedAxes(span)),
        narrowAlready(loop->getParentOfType<func::FuncOp>()) {}

  void build() {
    const Choice chosen = chooseSteps(b, span);
    choice = chosen.steps;
    shortest = chosen.shortest;
    const Values results = b.branch(b.both(chosen.isBlocked, assumptions()),
                                    [&](bool blocked) { return blocked ? alternate() : Values(loop.getInits()); });
    auto branch = cast<scf::IfOp>(classical->getPrevNode());
    classical.replaceAllUsesWith(results);
    classical->moveBefore(branch.elseYield());
    branch.elseYield()->setOperands(classical.getResults());
  }

private:
  bool isHoisted() const { return span.kind == BasisKind::Constant; }
  const Values &shapeOf(Value vector) const { return span.phases[span.phaseOf.lookup(vector)].shape; }

  /// A basis is built before any check of its block. Where one fails, the classical loop says so at the right time.
  Value assumptions() {
    Value hold = b.flag(true);
    loop.walk([&](RequireOp check) {
      if (span.isInvariant(check.getCondition()))
        hold = b.both(hold, check.getCondition());
    });
    auto hasShape = [&](Value array, Value name) {
      for (auto [extent, wanted] : llvm::zip(extentsOf(b, array), shapeOf(name)))
        hold = b.both(hold, b.equal(extent, wanted));
    };
    for (auto [vector, phase] : span.phaseOf) {
      if (span.isCarried(vector))
        hasShape(loop.getInits()[cast<BlockArgument>(vector).getArgNumber() - 1], vector);
      else if (span.isInvariant(vector))
        hasShape(vector, vector);
    }
    return hold;
  }

  Values wholeExtents(ValueRange extents) {
    return llvm::map_to_vector<6>(extents, [&](Value extent) {
      if (!wholes.contains(extent) && span.isInvariant(extent) && !narrowAlready.contains(extent))
        wholes.map(extent, b.whole(extent));
      return wholes.lookupOrDefault(extent);
    });
  }

  /// Gives narrow work extents and vectors of its own. Were ranks to split them, each step would communicate.
  void keepNarrowWhole() {
    for (Take take : fetchableTakes(span))
      sources[take.call] = copyIfSmall(b, take);
    SetVector<Value> used;
    loop.getBody()->walk([&](Operation *op) {
      auto map = dyn_cast<MapOp>(op);
      if (isa<MapOp>(op->getParentOp()) || llvm::any_of(op->getResults(), [&](Value v) { return span.isWide(v); }))
        return;
      if (map && (span.products.contains(op) || span.ahead.batched.contains(op)))
        used.insert_range(map.getInits());
      else if (sources.contains(op))
        used.insert(Take{cast<CallOp>(op)}.offsets());
      else if (isa<MapOp, LoadOp, CallOp>(op))
        used.insert_range(usedValues(op));
      if (map)
        for (auto [axis, extent] : llvm::enumerate(map.getExtents()))
          if (!span.products.contains(op) || (span.wide.indicesOf(map) & axisBit(static_cast<int>(axis))) == 0)
            wholeExtents(extent);
    });
    for (Value array : used) {
      if (!isArray(array) || !span.isInvariant(array))
        continue;
      if (isFresh(array)) {
        wholeExtents(extentsOf(b, array));
        b.clone(*array.getDefiningOp(), wholes);
      } else if (rankOf(array) == 1) {
        wholes.map(array, b.reshape(array, wholeExtents(extentsOf(b, array))));
      }
    }
  }

  /// The narrow carried arrays, moved into whole extents or back.
  Values moveNarrow(ValueRange user, bool toWhole) {
    Values moved = user;
    for (auto [value, carried] : llvm::zip(moved, loop.getCarried()))
      if (const std::optional<Values> extents = steadyExtents(loop, carried);
          extents && isArray(carried) && !span.isWide(carried))
        value = b.reshape(value, toWhole ? wholeExtents(*extents) : *extents);
    return moved;
  }

  Values alternate() {
    keepNarrowWhole();
    Progress first{loop.getInits(),
                   b.integer(0),
                   b.flag(false),
                   isHoisted() ? loop.getCount() : choice,
                   {b.real(0), b.real(0), b.integer(0)}};
    for (auto [init, carried] : llvm::zip(first.user, loop.getCarried())) {
      if (span.phaseOf.contains(carried))
        init = b.reshape(init, shapeOf(carried));
      else if (const std::optional<Values> extents = steadyExtents(loop, carried); extents && !span.isWide(carried))
        wholeExtents(*extents);
    }
    auto round = [&](Value, ValueRange carried) {
      const Progress before = Progress::unpack(carried.drop_back());
      Progress now = runBlocks(before, carried.back());
      b.breakIf(isFinished(now), joined(now.pack(), carried.back()));
      Value stretch;
      if (isHoisted()) {
        stretch = b.select(isEarly(now), b.sub(choice, b.integer(2)), loop.getCount());
      } else {
        // The more a failed block costs, the faster the stretches grow.
        Value one = b.integer(1), spare = b.sub(shortest, one);
        Value idle = b.atMost(b.sub(now.counter, before.counter), b.sub(b.add(spare, spare), one));
        stretch = b.select(idle, b.max(b.mul(carried.back(), shortest), spare), one);
      }
      now = runClassical(now, stretch);
      b.breakIf(isFinished(now), joined(now.pack(), stretch));
      return joined(now.pack(), stretch);
    };
    Values results = b.loop(loop.getCount(), joined(first.pack(), b.integer(0)), round, fixed);
    results.truncate(loop.getNumResults());
    return results;
  }

  /// The guard's K for a block that follows a `stretch` of classical iterations.
  Value limitFor(const Progress &now, Value stretch) {
    if (span.kind == BasisKind::Powers) {
      Value bits = b.integer(span.element.getIntOrFloatBitWidth());
      Value degree = b.integer(llvm::divideCeilSigned(span.depth, span.period));
      return b.host("limit_for_powers", {bits, degree, now.counter, now.interval.centre, now.interval.half},
                    b.getF64Type());
    }
    Value later = b.select(b.equal(stretch, b.integer(1)), b.real(kWaryLimit), b.real(kStrictLimit));
    return b.select(b.either(b.flag(isHoisted()), b.equal(stretch, b.integer(0))), b.real(kFirstLimit), later);
  }

  Value isFinished(const Progress &now) { return b.either(now.exited, b.atMost(loop.getCount(), now.counter)); }
  Value isEarly(const Progress &now) { return b.atMost(b.add(now.counter, b.integer(3)), choice); }

  Progress runClassical(Progress now, Value stretch) {
    const size_t count = classical.getNumResults();
    auto body = [&](Value step, ValueRange carried) {
      IRMapping mapping;
      mapping.map(classical.getBody()->getArgument(0), b.add(now.counter, step));
      mapping.map(classical.getCarried(), carried);
      for (Operation &op : classical.getBody()->without_terminator())
        if (auto exit = dyn_cast<BreakIfOp>(b.clone(op, mapping))) {
          const OpBuilder::InsertionGuard guard(b);
          b.setInsertionPoint(exit);
          exit.getValuesMutable().append({step, b.flag(true)});
        }
      const Values next = mapAll(mapping, classical.getBody()->getTerminator()->getOperands());
      return joined(next, b.add(step, b.integer(1)), b.flag(false));
    };
    const Values results = b.loop(b.min(stretch, b.sub(loop.getCount(), now.counter)),
                                  joined(now.user, b.integer(0), b.flag(false)), body, fixed);
    b.host("count_fallback", results[count]);
    now.user.assign(results.begin(), results.begin() + static_cast<int64_t>(count));
    now.counter = b.add(now.counter, results[count]);
    now.exited = results.back();
    return now;
  }

  Progress runBlocks(Progress first, Value stretch) {
    first.user = moveNarrow(first.user, true);
    Value count = isHoisted() ? b.select(isEarly(first), b.integer(0), b.integer(1)) : loop.getCount();
    Progress last = Progress::unpack(b.loop(
        count, first.pack(), [&](Value, ValueRange carried) { return runBlock(Progress::unpack(carried), stretch); },
        fixed));
    last.user = moveNarrow(last.user, false);
    return last;
  }

  /// An exit that the body reaches with scalar work alone needs no basis.
  void takeLeadingExit(Progress now, const Start &start) {
    Block *body = loop.getBody();
    const auto end =
        llvm::find_if(*body, [](Operation &op) { return !isPure(&op) || llvm::any_of(op.getResults(), isArray); });
    auto exit = end != body->end() ? dyn_cast<BreakIfOp>(*end) : nullptr;
    if (!exit)
      return;
    IRMapping mapping = start.values;
    mapping.map(body->getArgument(0), start.counter);
    for (Operation &op : llvm::make_range(body->begin(), end))
      b.clone(op, mapping);
    for (auto [value, passed] : llvm::zip(now.user, exit.getValues()))
      value = span.phaseOf.contains(passed) ? sourceValue(span, start, passed) : mapping.lookupOrDefault(passed);
    now.exited = b.flag(true);
    b.breakIf(mapping.lookupOrDefault(exit.getCondition()), now.pack());
  }

  Values runBlock(Progress now, Value stretch) {
    Start start{now.counter, wholes, sources};
    start.values.map(loop.getCarried(), now.user);
    takeLeadingExit(now, start);

    Basis basis;
    Value planned = basis.steps = b.whole(b.min(now.length, b.sub(loop.getCount(), now.counter)));
    basis.interval = now.interval;
    (span.kind == BasisKind::Powers ? buildChains : buildPanels)(b, span, start, basis);
    buildGrams(b, span, basis);
    now.interval = widenInterval(b, span, basis);
    basis.limit = limitFor(now, stretch);
    const Steps steps = runOnCoordinates(b, span, start, basis);

    // A block that had no spectrum to go by, or that a check cut short, says nothing of how long the next may be.
    Value cut = b.both(b.isNot(b.equal(basis.steps, planned)), b.equal(basis.steps, steps.completed));
    Value blind = b.both(b.flag(span.kind == BasisKind::Powers), b.equal(basis.interval.half, b.real(0)));
    now.length = b.select(b.either(cut, blind), choice,
                          b.host("count_block", {choice, planned, steps.completed}, b.getI64Type()));
    now.counter = b.add(now.counter, steps.completed);
    now.exited = steps.exited;
    if (isHoisted())
      now.length = planned;
    for (auto [value, next, carried] : llvm::zip(now.user, steps.carried, loop.getCarried()))
      value = span.isWide(carried) ? value : next;
    b.breakIf(b.both(b.equal(steps.completed, b.integer(0)), b.isNot(steps.exited)), now.pack());
    for (auto [value, next, carried] : llvm::zip(now.user, steps.carried, loop.getCarried()))
      value = span.records.contains(carried) ? fileLog(b, span, basis, span.records.at(carried), next, value)
              : span.isWide(carried)         ? recover(b, span, basis, span.phaseOf.lookup(carried), next)
                                             : next;
    Value least = b.select(blind, b.integer(2), b.max(b.min(shortest, planned), b.integer(2)));
    b.breakIf(b.either(b.either(isFinished(now), cut), b.isNot(b.atMost(least, steps.completed))), now.pack());
    return now.pack();
  }

  const Span &span;
  LoopOp loop, classical;
  Builder b;
  SmallVector<int64_t> fixed;
  NarrowExtents narrowAlready;
  Value choice, shortest;
  IRMapping wholes;
  llvm::MapVector<Operation *, Source> sources;
};

} // namespace

void addBlockedForm(LoopOp classical, const Span &span) { BlockedForm(classical, span).build(); }

} // namespace sdlc::lowering::sstep
