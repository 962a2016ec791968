#include "lowering/sstep/records.h"

namespace sdlc::lowering::sstep {
namespace {

/// Matches a map that copies a wide value to one slice of its result.
std::optional<Record> matchStore(const Span &span, MapOp map) {
  const IndexSpace space = map.describe();
  if (map.getNumResults() != 1 || map.isSparse() || space.reads.size() != 1)
    return std::nullopt;
  StoreOp store = map.getStores()[0];
  const Access &read = space.reads[0];
  Values indices(store.getIndices());
  auto *position = llvm::find_if(indices, [&](Value each) { return each.getParentBlock() != map.getBody(); });
  if (store.getCombiner() != Combiner::Assign || store.getValue().getDefiningOp() != read.op || space.rank() == 0 ||
      !read.isIdentity(space.rank()) || !span.isState(read.array) || position == indices.end())
    return std::nullopt;
  const Record record{map, read.array, static_cast<int>(position - indices.begin())};
  indices.erase(position);
  return llvm::equal(indices, map.getBody()->getArguments()) ? std::optional(record) : std::nullopt;
}

/// The record of a carried value, with all of that value's `names` in the body.
std::optional<Record> matchRecord(const Span &span, BlockArgument carried, SetVector<Value> &names) {
  LoopOp loop = span.loop;
  std::optional<Record> record;
  DenseSet<OpOperand *> handovers;
  for (const MutableOperandRange &passed : loop.getPassedValues())
    handovers.insert(&passed[carried.getArgNumber() - 1]);
  names.insert(carried);
  for (size_t next = 0; next < names.size(); ++next) {
    for (OpOperand &use : Value(names[next]).getUses()) {
      Operation *user = use.getOwner();
      if (isa<scf::YieldOp>(user)) {
        for (Region &side : user->getParentOp()->getRegions())
          handovers.insert(&side.front().getTerminator()->getOpOperand(use.getOperandNumber()));
        names.insert(user->getParentOp()->getResult(use.getOperandNumber()));
      } else if (auto map = dyn_cast<MapOp>(user); map && !record && map->getParentOfType<LoopOp>() == loop) {
        record = matchStore(span, map);
        if (!record || map.getInits()[0] != use.get())
          return std::nullopt;
        names.insert(map.getResult(0));
      } else if (isa<ReshapeOp>(user) && steadyExtents(loop, carried) == Values(extentOperands(user))) {
        names.insert(user->getResult(0));
      } else if (!handovers.contains(&use)) {
        return std::nullopt;
      }
    }
  }
  return llvm::all_of(handovers, [&](OpOperand *use) { return names.contains(use->get()); }) ? record : std::nullopt;
}

Value widthOfLog(Builder &b, const Span &span, const Basis &basis, const Record &record) {
  return b.add(basis.rows[span.phaseOf.lookup(record.vector)], b.integer(1));
}

} // namespace

void findRecords(Span &span) {
  for (Value carried : span.loop.getCarried()) {
    SetVector<Value> names;
    if (const auto record =
            span.isWide(carried) ? matchRecord(span, cast<BlockArgument>(carried), names) : std::nullopt)
      for (Value name : names)
        span.records[name] = *record;
  }
}

Value emptyLog(Builder &b, const Span &span, const Basis &basis, const Record &record) {
  return b.array({basis.steps, widthOfLog(b, span, basis, record)}, b.getF64Type(),
                 [&](ValueRange) { return b.real(-1); });
}

Value appendToLog(Builder &b, const Span &span, const Basis &basis, Record record, Value step,
                  const IRMapping &mapping) {
  Value position = b.widen(mapping.lookupOrDefault(record.store.getStores()[0].getIndices()[record.axis]));
  Value rows = basis.rows[span.phaseOf.lookup(record.vector)];
  return b.setRow(mapping.lookup(record.store.getInits()[0]), step, widthOfLog(b, span, basis, record),
                  [&](ValueRange at) {
                    return b.select(b.equal(at[0], rows), position, b.load(mapping.lookup(record.vector), at, false));
                  });
}

Value fileLog(Builder &b, const Span &span, const Basis &basis, const Record &record, Value log, Value matrix) {
  const int phase = span.phaseOf.lookup(record.vector);
  Value rows = basis.rows[phase];
  const Values &shape = span.phases[phase].shape, extents = joined(basis.steps, shape);
  Value vectors = b.map(joined(basis.steps, rows, shape), b.zeros(extents), Combiner::Add, [&](ValueRange at) {
    Value term = b.mul(b.load(log, at.take_front(2)), b.load(basis.vectors[phase], at.drop_front()));
    return joined(term, at[0], at.drop_front(2));
  });
  Value filed = b.map(extents, matrix, Combiner::Assign, [&](ValueRange at) {
    Values place(at.drop_front());
    place.insert(place.begin() + record.axis, ToIntOp::create(b, b.getI64Type(), b.load(log, {at[0], rows})));
    return joined(b.convert(b.load(vectors, at), span.element), place);
  });
  // The steps that logged nothing store out of range.
  filed.getDefiningOp<MapOp>().getStores()[0].setInbounds(false);
  return filed;
}

} // namespace sdlc::lowering::sstep
