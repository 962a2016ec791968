// Maps that change part of an existing array.
#include "lowering/simplify/updates.h"

#include "lowering/passes.h"

namespace sdlc::lowering {
namespace {

/// Wider margins may well be most of the array.
constexpr int64_t kMaxMargin = 8;

/// The value n in n + c or max(n + c, 0), for a small constant c.
Value withoutMargin(Value extent) {
  if (auto clamp = extent.getDefiningOp<arith::MaxSIOp>(); clamp && matchPattern(clamp.getRhs(), m_Zero()))
    extent = clamp.getLhs();
  auto sum = extent.getDefiningOp<arith::AddIOp>();
  const int64_t margin = sum ? getConstantIntValue(sum.getRhs()).value_or(INT64_MAX) : INT64_MAX;
  return margin >= -2 * kMaxMargin && margin <= 2 * kMaxMargin ? sum.getLhs() : extent;
}

bool isNearly(Value part, Value whole) {
  std::optional<int64_t> a = getConstantIntValue(part), b = getConstantIntValue(whole);
  return a && b ? 2 * *a > *b : withoutMargin(part) == withoutMargin(whole);
}

} // namespace

bool expandUpdate(MapOp map) {
  if (map.isSparse() || map.getNumResults() != 1 || map.getInits()[0].getDefiningOp<EmptyOp>())
    return false;
  const IndexSpace space = map.describe();
  const Access &write = space.writes[0];
  auto store = cast<StoreOp>(write.op);
  if (store.getCombiner() != Combiner::Assign || space.rank() == 0 || write.subscripts.size() != space.rank())
    return false;
  Value old = map.getInits()[0];
  for (auto [number, subscript] : llvm::enumerate(write.subscripts)) {
    const int axis = static_cast<int>(number);
    Value whole = knownExtent(old, axis, map);
    if (!subscript.isShiftOf(axis) || !subscript.offset || !whole || !isNearly(space.extents[axis], whole))
      return false;
  }

  ImplicitLocOpBuilder b(map.getLoc(), map);
  Value expanded = buildArray(b, map.getLoc(), extentsOf(b, old), store.getValue().getType(), [&](ValueRange indices) {
    SmallVector<Value> shifted;
    Value inside = arith::ConstantIntOp::create(b, 1, 1), zero = arith::ConstantIntOp::create(b, 0, 64);
    for (auto [index, subscript, extent] : llvm::zip(indices, write.subscripts, space.extents)) {
      shifted.push_back(b.createOrFold<arith::AddIOp>(index, arith::ConstantIntOp::create(b, -*subscript.offset, 64)));
      inside = b.createOrFold<arith::AndIOp>(inside, WithinOp::create(b, shifted.back(), zero, extent));
    }
    const IRMapping mapping = cloneBody(b, map, shifted);
    for (LoadOp load : b.getBlock()->getOps<LoadOp>())
      load.setInbounds(false);
    return arith::SelectOp::create(b, inside, mapping.lookupOrDefault(store.getValue()),
                                   LoadOp::create(b, old, indices, true));
  });
  map.getResult(0).replaceAllUsesWith(expanded);
  map.erase();
  return true;
}

void isolateUpdates(Kernel kernel) {
  kernel.walk([](MapOp map) {
    if (map.isSparse() || map.getNumResults() != 1 || map.getExtents().empty())
      return;
    const IndexSpace space = map.describe();
    const Access &write = space.writes[0];
    const bool once = llvm::all_of(llvm::seq<int>(space.rank()), [&](int axis) { return write.separates(axis); });
    if (llvm::none_of(space.reads, [&](const Access &read) {
          return read.array == map.getInits()[0] && !(once && samePosition(read, write));
        }))
      return;
    // A reduction's values may be far more than its result: there a copy of the array is the lesser cost.
    auto store = cast<StoreOp>(write.op);
    if (write.axes() != space.allAxes())
      return;
    OpBuilder builder(map);
    Value values = buildArray(builder, map.getLoc(), map.getExtents(), store.getValue().getType(), [&](ValueRange at) {
      return cloneBody(builder, map, at).lookupOrDefault(store.getValue());
    });
    builder.setInsertionPoint(store);
    store.getValueMutable().assign(LoadOp::create(builder, map.getLoc(), values, map.getBody()->getArguments(), true));
  });
  tidy(kernel);
}

} // namespace sdlc::lowering
