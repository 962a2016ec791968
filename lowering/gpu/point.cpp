#include "lowering/gpu/point.h"

#include "lowering/emit/scalar_ops.h"
#include "runtime/gpu/workspace.h"

namespace sdlc::lowering {
namespace {

bool isShifted(const Access &read) {
  return !read.inBounds && llvm::all_of(read.subscripts, [](const Subscript &each) {
    return each.kind == Subscript::Kind::Affine && each.offset;
  });
}

/// The tests of an index, or of one plus a constant, between bounds that are the same at all points.
SmallVector<WithinOp> edgeTestsOf(MapOp map) {
  auto isInner = [&](Value value) { return value.getParentBlock() == map.getBody(); };
  return llvm::filter_to_vector(map.getBody()->getOps<WithinOp>(), [&](WithinOp test) {
    auto sum = test.getIndex().getDefiningOp<arith::AddIOp>();
    Value index = sum && matchPattern(sum.getRhs(), m_Constant()) ? sum.getLhs() : test.getIndex();
    return isa<BlockArgument>(index) && !isInner(test.getLow()) && !isInner(test.getHigh());
  });
}

} // namespace

ArrayInMemory memoryOf(const Launch &launch, Value array) {
  return {getElementTypeOrSelf(array), launch.values[array], launch.values.extentsOf(array)};
}

Value readOrZero(Launch &launch, const Place &place) {
  Emitter &b = launch.b;
  if (!place.valid)
    return b.load(place.element, place.address);
  // Without a branch, the loads of several points are in flight together.
  Value zeros = b.advance(launch.workspace, b.getI8Type(), b.integer(offsetof(rt::gpu::Workspace, zeros)));
  return b.load(place.element, b.select(place.valid, place.address, zeros));
}

Point::Point(Launch &launch, MapOp map, ValueRange indices) : launch(&launch), map(map) {
  for (auto [argument, index] : llvm::zip(map.getBody()->getArguments(), indices))
    known[argument] = index;
  if (!map.isSparse() || !indices[1])
    return;
  Emitter &b = launch.b;
  const ArrayInMemory columns = memoryOf(launch, map.getPattern()[1]);
  known[map.getBody()->getArguments().back()] = indices[1];
  known[map.getBody()->getArgument(1)] =
      b.convert<arith::ExtSIOp>(b.load(columns.element, columns.address(b, indices[1])), b.getI64Type());
}

Value Point::operator[](Value value) {
  if (value.getParentBlock() != map.getBody())
    return launch->values[value];
  if (Value emitted = known.lookup(value))
    return emitted;
  Operation *op = value.getDefiningOp();
  auto load = dyn_cast<LoadOp>(op);
  const auto operands =
      llvm::map_to_vector(load ? load.getIndices() : op->getOperands(), [&](Value x) { return (*this)[x]; });
  Value emitted =
      load ? readOrZero(*launch, memoryOf(*launch, load.getArray())
                                     .at(launch->b, operands, load.getInbounds() || validLoads.contains(load)))
           : emitScalarOp(launch->b, op, operands);
  return known[value] = emitted;
}

Value Point::isInterior(const IndexSpace &space) {
  Value interior;
  for (const Access &read : llvm::make_filter_range(space.reads, isShifted))
    interior = launch->b.both(interior, placeOf(read).valid);
  for (WithinOp test : edgeTestsOf(map))
    interior = launch->b.both(interior, (*this)[test]);
  return interior;
}

void Point::assumeInterior(const IndexSpace &space) {
  for (const Access &read : llvm::make_filter_range(space.reads, isShifted))
    validLoads.insert(read.op);
  for (WithinOp test : edgeTestsOf(map))
    known[test] = launch->b.constant(test.getType(), 1);
}

Place Point::placeOf(const Access &access) {
  const auto indices = llvm::map_to_vector(indicesOf(access), [&](Value x) { return (*this)[x]; });
  return memoryOf(*launch, access.array).at(launch->b, indices, access.inBounds);
}

} // namespace sdlc::lowering
