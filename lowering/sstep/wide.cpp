#include "lowering/sstep/wide.h"

#include <llvm/ADT/EquivalenceClasses.h>

namespace sdlc::lowering::sstep {
namespace {

/// Calls `link` with the pairs of arrays that are one array under two names.
void forEachAlias(LoopOp loop, function_ref<void(Value, Value)> link) {
  auto linkAll = [&](ValueRange left, ValueRange right) {
    for (auto [a, b] : llvm::zip(left, right))
      if (isArray(a) && !isInvariant(loop, b) && rankOf(a) == rankOf(b))
        link(a, b);
  };
  for (const MutableOperandRange &passed : loop.getPassedValues())
    linkAll(loop.getCarried(), passed.getAsOperandRange());
  loop.getBody()->walk([&](Operation *op) {
    if (isa<scf::YieldOp>(op))
      linkAll(op->getParentOp()->getResults(), op->getOperands());
    else if (isa<ReshapeOp>(op))
      linkAll(op->getResults(), op->getOperands());
    else if (auto map = dyn_cast<MapOp>(op))
      linkAll(map.getResults(), map.getInits());
  });
}

/// An index of a map, or an axis of an array or of a sparse pattern.
struct Axis {
  llvm::PointerUnion<Operation *, Value> owner;
  int number = 0;
  bool ofPattern = false;
};

class AxisGraph {
public:
  int node(Axis axis) {
    const std::pair key{axis.owner.getOpaqueValue(), axis.ofPattern ? -1 - axis.number : axis.number};
    const auto [position, added] = numbers.try_emplace(key, axes.size());
    if (added) {
      axes.push_back(axis);
      classes.insert(position->second);
    }
    return position->second;
  }
  void link(Axis a, Axis b) { classes.unionSets(node(a), node(b)); }

  SmallVector<Axis> axes;
  llvm::EquivalenceClasses<int> classes;

private:
  DenseMap<std::pair<void *, int>, int> numbers;
};

std::optional<Wide> describeClass(LoopOp loop, const AxisGraph &graph, int leader) {
  Wide wide;
  bool hasMatrix = false;
  for (int member : graph.classes.members(leader)) {
    const Axis &axis = graph.axes[member];
    if (auto *op = dyn_cast<Operation *>(axis.owner)) {
      Value extent = cast<MapOp>(op).getExtents()[axis.number];
      if (!wide.indices.try_emplace(op, axis.number).second || (wide.extent && wide.extent != extent))
        return std::nullopt;
      wide.extent = extent;
    } else if (auto array = cast<Value>(axis.owner); axis.ofPattern || isInvariant(loop, array)) {
      const bool isMatrix = axis.ofPattern || rankOf(array) > 1;
      hasMatrix |= isMatrix;
      wide.alongColumns |= isMatrix && axis.number == 0;
    } else if (!wide.arrays.insert(array).second) {
      return std::nullopt;
    }
  }
  return hasMatrix && isInvariant(loop, wide.extent) ? std::optional(std::move(wide)) : std::nullopt;
}

} // namespace

AxisSet Wide::indicesOf(MapOp map) const {
  if (!hasOneAxis())
    return axisBit(static_cast<int>(map.getExtents().size())) - 1;
  auto found = indices.find(map);
  return found != indices.end() ? axisBit(found->second) : 0;
}

SmallVector<Wide, 0> axisClasses(LoopOp loop) {
  AxisGraph graph;
  SmallVector<int> summed;
  forEachAlias(loop, [&](Value a, Value b) {
    for (int axis = 0; axis < rankOf(a); ++axis)
      graph.link({a, axis}, {b, axis});
  });
  loop.getBody()->walk([&](MapOp map) {
    const IndexSpace space = map.describe();
    for (const Access &access : llvm::concat<const Access>(space.reads, space.writes))
      for (auto [position, subscript] : llvm::enumerate(access.subscripts))
        if (subscript.is(subscript.axis))
          graph.link({access.array, static_cast<int>(position)}, {map.getOperation(), subscript.axis});
    for (int axis = 0; axis < static_cast<int>(space.rank()); ++axis) {
      if (map.isSparse() && axis < 2)
        graph.link({map.getPattern()[1], axis, true}, {map.getOperation(), axis});
      if (llvm::none_of(space.writes, [&](const Access &write) { return (write.axes() & axisBit(axis)) != 0; }))
        summed.push_back(graph.node({map.getOperation(), axis}));
    }
  });
  SetVector<int> leaders;
  for (int node : summed)
    leaders.insert(graph.classes.getLeaderValue(node));
  SmallVector<Wide, 0> candidates;
  for (int leader : leaders)
    if (std::optional<Wide> wide = describeClass(loop, graph, leader))
      candidates.push_back(std::move(*wide));
  return candidates;
}

SmallVector<Wide, 0> arrayFamilies(LoopOp loop) {
  llvm::EquivalenceClasses<Value> families;
  SmallVector<Value> summed;
  forEachAlias(loop, [&](Value a, Value b) { families.unionSets(a, b); });
  loop.getBody()->walk([&](Operation *op) {
    if (!isa<MapOp, CallOp, ReshapeOp>(op))
      return;
    SetVector<Value> arrays = usedValues(op);
    arrays.insert_range(op->getResults());
    arrays.remove_if([&](Value value) { return !isArray(value) || isInvariant(loop, value); });
    for (Value array : arrays)
      families.unionSets(arrays.front(), array);
    if (isa<MapOp>(op) && !arrays.empty() && isa<FloatType>(op->getResultTypes().front()))
      summed.push_back(arrays.front());
  });
  SetVector<Value> leaders;
  for (Value array : summed)
    leaders.insert(families.getLeaderValue(array));
  SmallVector<Wide, 0> candidates;
  for (Value leader : leaders)
    candidates.emplace_back().arrays.insert_range(families.members(leader));
  return candidates;
}

} // namespace sdlc::lowering::sstep
