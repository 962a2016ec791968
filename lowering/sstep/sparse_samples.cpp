#include "lowering/sstep/sparse_samples.h"

namespace sdlc::lowering::sstep {
namespace {

/// Whether anything but a step's own work, or the rows of the basis, follows from a take's results.
bool feedsLookAhead(const Span &span, Take take) {
  LoopOp loop = span.loop;
  SetVector<Value> followers;
  followers.insert_range(take.call.getResults());
  for (size_t next = 0; next < followers.size(); ++next) {
    for (OpOperand &use : Value(followers[next]).getUses()) {
      Operation *user = loop.getBody()->findAncestorOpInBlock(*use.getOwner());
      auto reader = dyn_cast<MapOp>(use.getOwner()->getParentOp());
      const bool picksDensePanel = reader && !reader.isSparse() && span.wide.indicesOf(reader) != 0 &&
                                   llvm::any_of(span.panels, [&](const Panel &each) { return each.map() == reader; });
      const bool isCarriedAhead =
          isa<YieldOp>(user) && span.ahead.values.contains(loop.getCarried()[use.getOperandNumber()]);
      if (isa<RequireOp>(user) || isTake(user) || span.ahead.batched.contains(user) || picksDensePanel ||
          isCarriedAhead)
        return true;
      followers.insert_range(
          llvm::make_filter_range(user->getResults(), [&](Value each) { return span.ahead.values.contains(each); }));
    }
  }
  return false;
}

Values gather(Builder &b, ValueRange arrays, Value count, Value positions) {
  return llvm::map_to_vector<6>(arrays, [&](Value array) {
    return b.array(count, getElementTypeOrSelf(array),
                   [&](ValueRange at) { return b.load(array, b.load(positions, at), false); });
  });
}

} // namespace

bool isTake(Operation *op) {
  auto call = dyn_cast<CallOp>(op);
  return call && call.getRoutine() == "sparse_take";
}

SmallVector<Take> fetchableTakes(const Span &span) {
  LoopOp loop = span.loop;
  SmallVector<Take> takes;
  for (CallOp call : loop.getOps<CallOp>()) {
    Take take{call};
    auto isStackable = [&](Value value) { return steadyExtents(loop, value) && !span.isInvariant(value); };
    if (span.kind == BasisKind::Samples && isTake(call) && span.ahead.values.contains(call.getResult(0)) &&
        areValuesDefinedAbove(call.getInputs().take_front(3), loop.getRegion()) && isStackable(take.picks()) &&
        isStackable(take.takenOffsets()) && !feedsLookAhead(span, take))
      takes.push_back(take);
  }
  return takes;
}

Source copyIfSmall(Builder &b, Take take) {
  Value entries = take.contents().back(), count = extentsOf(b, entries)[0];
  Value answer = b.host("copies_entries", {BlocksOp::create(b, entries, 0), count}, b.getI64Type());
  Source source{b.equal(answer, b.integer(1)), {}};
  Value copied = b.mul(answer, count);
  // The reshape keeps the slice from being substituted into its readers.
  for (Value array : take.contents())
    source.copy.push_back(
        b.reshape(b.array(copied, getElementTypeOrSelf(array), [&](ValueRange at) { return b.load(array, at, false); }),
                  b.whole(copied)));
  return source;
}

Fetched fetch(Builder &b, Take take, const Source &source, Value steps, const DenseMap<Value, Value> &stacks,
              const IRMapping &wholes) {
  Value picks = stacks.at(take.picks()), own = stacks.at(take.takenOffsets()), one = b.integer(1);
  Value width = extentsOf(b, picks)[1], rows = b.whole(b.mul(steps, width));
  const Type integer = b.getI64Type();
  auto ofRow = [&](Value stack, Value row, int64_t shift) {
    Value step = b.div(row, width);
    return b.load(stack, {step, b.add(b.sub(row, b.mul(step, width)), b.integer(shift))}, false);
  };
  Value lengths =
      b.array(rows, integer, [&](ValueRange at) { return b.sub(ofRow(own, at[0], 1), ofRow(own, at[0], 0)); });
  Value offsets =
      b.call("cumulative_sum", {lengths, b.integer(0), b.integer(0)}, b.empty(b.whole(b.add(rows, one)), integer));
  Value total = b.whole(b.load(offsets, rows, false));
  Value rowOfEntry = b.call("segment_numbers", offsets, b.empty(total, integer));
  Value shifts = b.array(rows, integer, [&](ValueRange at) {
    return b.sub(b.load(wholes.lookupOrDefault(take.offsets()), ofRow(picks, at[0], 0), false), b.load(offsets, at));
  });
  Value positions = b.array(total, integer,
                            [&](ValueRange at) { return b.add(at[0], b.load(shifts, b.load(rowOfEntry, at), false)); });
  return {width, offsets, b.branch(source.isCopied, [&](bool copied) {
            return gather(b, copied ? ValueRange(source.copy) : take.contents(), total, positions);
          })};
}

Values Fetched::ofStep(Builder &b, Take take, Value step, const IRMapping &mapping) const {
  Value first = b.load(offsets, b.mul(step, width), false);
  Value count = extentsOf(b, mapping.lookupOrDefault(take.call.getInits()[0]))[0];
  return llvm::map_to_vector<6>(contents, [&](Value all) {
    return b.array(count, getElementTypeOrSelf(all),
                   [&](ValueRange at) { return b.load(all, b.add(first, at[0]), false); });
  });
}

} // namespace sdlc::lowering::sstep
