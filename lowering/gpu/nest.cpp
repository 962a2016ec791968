#include "lowering/gpu/nest.h"

#include "lowering/emit/scalar_ops.h"

namespace sdlc::lowering {
namespace {

/// A light sum has the loads of so many terms in flight.
constexpr int kTermsInFlight = 4, kLightTerm = 16;

/// Whether a run of a flat nest reaches consecutive numbers, which one instruction moves if they are aligned.
bool isWide(const Access &access, int axis) {
  return access.inBounds && !access.subscripts.empty() && access.subscripts.back().is(axis) &&
         llvm::all_of(ArrayRef(access.subscripts).drop_back(),
                      [&](const Subscript &each) { return (each.axes & axisBit(axis)) == 0; }) &&
         !getElementTypeOrSelf(access.array).isInteger(1);
}

} // namespace

bool initialises(const Stage &stage, size_t result) {
  auto map = dyn_cast<MapOp>(stage.op);
  Value init = stage.inits()[result];
  if (!map || init.getDefiningOp<EmptyOp>())
    return true;
  const Access &write = stage.space.writes[result];
  return isFresh(init) && covers(stage.space, write, map) && !(map.isSparse() && write.separates(1)) &&
         (cast<StoreOp>(write.op).getCombiner() != Combiner::Assign || visitsOnce(stage.space, write));
}

Nest::Nest(Launch &launch, const Stage &stage, NestPlan plan)
    : launch(launch), b(launch.b), stage(&stage), map(cast<MapOp>(stage.op)), plan(std::move(plan)) {
  auto sumOf = [&](size_t result) {
    return Sum(b, storeOf(result).getCombiner(), storeOf(result).getValue().getType());
  };
  sums = llvm::map_to_vector<2>(this->plan.summed, sumOf);
  totalResults = llvm::filter_to_vector(this->plan.direct, [&](size_t k) { return !isArray(map.getResult(k)); });
  totals = llvm::map_to_vector<2>(totalResults, sumOf);
  llvm::erase_if(this->plan.direct, [&](size_t k) { return !isArray(map.getResult(k)); });
}

SmallVector<Value> Nest::hostTargetExtents() const {
  return llvm::map_to_vector(plan.targets, [&](int axis) { return launch.host[stage->space.extents[axis]]; });
}

void Nest::keepPrivateSums(Value hostTeams, Value team, Variable isFirst) {
  SmallVector<Value> extents = hostTargetExtents();
  extents.push_back(hostTeams);
  privateSums = llvm::map_to_vector(sums, [&](const Sum &sum) { return launch.acquire(sum.type, extents); });
  privateTeam = team;
  isFirstTile = isFirst;
}

void Nest::limitTo(const Tile &tile) {
  ranges = llvm::map_to_vector(map.getExtents(), [&](Value x) { return Range{b.integer(0), launch.values[x]}; });
  if (tile.begin) {
    Range &rows = ranges[stage->axis];
    rows = {tile.begin, b.max(b.sub(b.min(tile.end, rows.length), tile.begin), 0)};
  }
  if (plan.isFlat && ranges.size() > 1) {
    Value width = b.product(launch.values.flatten(map.getExtents().drop_front()));
    ranges.back() = {b.mul(ranges[0].begin, width), b.mul(ranges[0].length, width)};
  }
}

Nest::Range Nest::rangeOf(int axis, const Indices &outer) {
  if (!map.isSparse() || axis != 1)
    return ranges[axis];
  const ArrayInMemory offsets = memoryOf(launch, map.getPattern()[0]);
  Value begin = b.load(offsets.element, offsets.address(b, outer[0]));
  return {begin, b.sub(b.load(offsets.element, offsets.address(b, b.add(outer[0], 1))), begin)};
}

Value Nest::countOf(ArrayRef<int> axes, const Indices &outer) {
  return b.product(llvm::map_to_vector(axes, [&](int axis) { return rangeOf(axis, outer).length; }));
}

Nest::Indices Nest::indicesAt(ArrayRef<int> axes, Value position, Indices outer) {
  outer.resize(ranges.size());
  for (int axis : llvm::reverse(axes)) {
    const Range range = rangeOf(axis, outer);
    Value rest = axis == axes.front() ? b.integer(0) : quotient(b, position, b.max(range.length, 1));
    outer[axis] = b.add(range.begin, b.sub(position, b.mul(rest, range.length)));
    position = rest;
  }
  return outer;
}

void Nest::forEach(ArrayRef<int> axes, const Indices &outer, Value first, Value stride,
                   function_ref<void(Indices)> body) {
  Value count = countOf(axes, outer);
  if (axes.size() <= 1)
    return b.forLoop(first, count, stride, [&](Value position) { body(indicesAt(axes, position, outer)); });
  // The indices are the digits of a number to which the stride is added, so that the loop has no division.
  const Indices start = indicesAt(axes, first, outer), step = indicesAt(axes, stride, outer);
  const auto bounds = llvm::map_to_vector(axes, [&](int axis) { return rangeOf(axis, outer); });
  const auto digits = llvm::map_to_vector(axes, [&](int axis) { return Variable(b, start[axis]); });
  b.forLoop(first, count, stride, [&](Value) {
    Indices indices = start;
    Value carry = b.integer(0);
    for (size_t place = axes.size(); place-- > 0;) {
      const Range &range = bounds[place];
      Value index = indices[axes[place]] = digits[place].get();
      Value next = b.add(b.add(index, b.sub(step[axes[place]], range.begin)), carry);
      Value fits = b.less(next, b.add(range.begin, range.length));
      digits[place].set(place == 0 ? next : b.select(fits, next, b.sub(next, range.length)));
      carry = b.select(fits, b.integer(0), 1);
    }
    body(indices);
  });
}

void Nest::emit(const Tile &tile) {
  b.setLoc(map.getLoc());
  limitTo(tile);
  if (plan.terms.empty() && plan.serial.empty())
    emitRuns(tile.team);
  else
    emitTargets(tile.team);
}

void Nest::emitRuns(const Team &team) {
  const Indices origin(ranges.size(), b.integer(0));
  if (plan.run == 1) {
    return forEach(plan.targets, origin, team.thread(launch), team.threads(b),
                   [&](const Indices &indices) { visitSerially(indices); });
  }
  const Range along = ranges[plan.runAxis];
  Value end = b.add(along.begin, along.length);
  ranges[plan.runAxis] = {b.integer(0), roundedUpQuotient(b, along.length, plan.run)};
  forEach(plan.targets, origin, team.thread(launch), team.threads(b), [&](Indices indices) {
    Value first = indices[plan.runAxis] = b.add(along.begin, b.mul(indices[plan.runAxis], plan.run));
    Value last = b.add(first, plan.run), whole = b.equal(b.less(end, last), 0);
    Point point(launch, map, indices);
    Indices finals = indices;
    finals[plan.runAxis] = b.sub(last, 1);
    whole = b.both(b.both(whole, point.isInterior(stage->space)), Point(launch, map, finals).isInterior(stage->space));
    for (const Access &access : llvm::concat<const Access>(stage->space.reads, stage->space.writes)) {
      if (!plan.isFlat || !isWide(access, plan.runAxis))
        continue;
      Value address = LLVM::PtrToIntOp::create(b, b.getI64Type(), point.placeOf(access).address);
      whole =
          b.both(whole, b.equal(b.apply<arith::AndIOp>(address, plan.run * bytesOf(access.array.getType()) - 1), 0));
    }
    b.ifElse(
        whole, [&] { emitRun(indices); },
        [&] {
          b.forLoop(first, b.min(last, end), 1, [&](Value index) {
            indices[plan.runAxis] = index;
            visitSerially(indices);
          });
        });
  });
}

void Nest::emitRun(const Indices &first) {
  SmallVector<Point, 4> points;
  for (int k = 0; k < plan.run; ++k) {
    Indices indices = first;
    indices[plan.runAxis] = b.add(first[plan.runAxis], k);
    points.emplace_back(launch, map, indices).assumeInterior(stage->space);
  }
  for (const Access &read : stage->space.reads) {
    if (!plan.isFlat || !isWide(read, plan.runAxis))
      continue;
    const Place place = points[0].placeOf(read);
    Value all =
        LLVM::LoadOp::create(b, withLanes(place.element, plan.run), place.address, plan.run * bytesOf(place.element));
    for (auto [k, point] : llvm::enumerate(points))
      point.set(read.op->getResult(0), vector::ExtractOp::create(b, all, static_cast<int64_t>(k)));
  }
  visit(points, plan.isFlat);
}

void Nest::emitTargets(const Team &team) {
  Value terms = b.integer(1);
  for (int axis : plan.terms) {
    const bool isEntries = map.isSparse() && axis == 1;
    terms = b.mul(terms, isEntries ? roundedUpQuotient(b, launch.values.extentsOf(map.getPattern()[1])[0],
                                                       b.max(launch.values[map.getExtents()[0]], 1))
                                   : ranges[axis].length);
  }
  Value targets = countOf(plan.targets, {});
  auto add = [&](Value target, Value first, Value stride) {
    addTerms(indicesAt(plan.targets, target, {}), first, stride);
  };
  auto keep = [&](Value target, ValueRange parts) {
    if (privateSums.empty())
      return deliver(target, parts);
    for (auto [sum, part, memory] : llvm::zip(sums, parts, privateSums)) {
      Value address = b.advance(memory, sum.type, b.add(b.mul(privateTeam, targets), target));
      b.ifElse(
          isFirstTile->get(), [&] { b.store(part, address); },
          [&] { b.store(combine(b, sum.how, b.load(sum.type, address), part), address); });
    }
  };
  emitSums(launch, team, {targets, terms, plan.termsAreAdjacent, sums, add, keep});
}

void Nest::addTerms(const Indices &target, Value first, Value stride) {
  if (plan.terms.size() == 1 && plan.serial.empty() && arithmeticCost(map) <= kLightTerm) {
    const Variable next(b, first);
    Value step = b.mul(stride, kTermsInFlight);
    b.forLoop(first, b.sub(countOf(plan.terms, target), b.mul(stride, kTermsInFlight - 1)), step, [&](Value term) {
      SmallVector<Point, kTermsInFlight> points;
      for (int k = 0; k < kTermsInFlight; ++k)
        points.emplace_back(launch, map, indicesAt(plan.terms, b.add(term, b.mul(stride, k)), target));
      visit(points);
      next.set(b.add(term, step));
    });
    first = next.get();
  }
  forEach(plan.terms, target, first, stride, [&](const Indices &indices) { visitSerially(indices); });
}

void Nest::joinPrivateSums(Value teams) {
  limitTo({});
  foldCopies(launch, Team::grid(launch), countOf(plan.targets, {}), teams, sums, privateSums,
             [&](Value target, ValueRange results) { deliver(target, results); });
}

void Nest::deliver(Value target, ValueRange results) {
  Point point(launch, map, indicesAt(plan.targets, target, {}));
  for (auto [result, total] : llvm::zip(plan.summed, results))
    update(result, total, point.placeOf(stage->space.writes[result]));
}

void Nest::visitSerially(const Indices &outer, size_t depth) {
  if (depth == plan.serial.size()) {
    Point point(launch, map, outer);
    return visit(point);
  }
  forEach(plan.serial[depth], outer, b.integer(0), b.integer(1),
          [&](const Indices &indices) { visitSerially(indices, depth + 1); });
}

void Nest::visit(MutableArrayRef<Point> points, bool wide) {
  // All loads come before the first store, which may overwrite an operand.
  SmallVector<std::pair<Value, Place>> updates;
  for (Point &point : points) {
    for (auto [result, sum] :
         llvm::zip(llvm::concat<const size_t>(plan.summed, totalResults), llvm::concat<const Sum>(sums, totals)))
      sum.add(point[storeOf(result).getValue()]);
  }
  for (size_t result : plan.direct)
    for (Point &point : points)
      updates.emplace_back(point[storeOf(result).getValue()], point.placeOf(stage->space.writes[result]));
  for (auto [number, result] : llvm::enumerate(plan.direct)) {
    const auto own = ArrayRef(updates).slice(number * points.size(), points.size());
    if (wide && isWide(stage->space.writes[result], plan.runAxis)) {
      const Place &first = own[0].second;
      const auto elements =
          llvm::map_to_vector(own, [&](auto &each) { return updated(result, each.first, each.second); });
      Value all = vector::FromElementsOp::create(b, cast<VectorType>(withLanes(first.element, plan.run)), elements);
      LLVM::StoreOp::create(b, all, first.address, plan.run * bytesOf(first.element));
      continue;
    }
    for (const auto &[value, place] : own)
      update(result, value, place);
  }
}

Value Nest::updated(size_t result, Value value, const Place &place) {
  const Combiner how = storeOf(result).getCombiner();
  if (how == Combiner::Assign)
    return value;
  auto full = map.getInits()[result].getDefiningOp<FullOp>();
  Value old =
      full && initialises(*stage, result) ? launch.values[full.getValue()] : b.load(place.element, place.address);
  return combine(b, how, old, value);
}

void Nest::update(size_t result, Value value, const Place &place) {
  b.ifThen(place.valid, [&] { b.store(updated(result, value, place), place.address); });
}

} // namespace sdlc::lowering
