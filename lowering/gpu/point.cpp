#include "lowering/gpu/point.h"

#include "lowering/emit/scalar_ops.h"
#include "runtime/gpu/workspace.h"

namespace sdlc::lowering {

ArrayInMemory memoryOf(const Launch &launch, Value array) {
  return {getElementTypeOrSelf(array), launch.values[array], launch.values.extentsOf(array)};
}

Value readElement(Launch &launch, LoadOp load, ValueRange indices) {
  Emitter &b = launch.b;
  const Place place = memoryOf(launch, load.getArray()).at(b, indices, load.getInbounds());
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
  Value emitted = load ? readElement(*launch, load, operands) : emitScalarOp(launch->b, op, operands);
  return known[value] = emitted;
}

Place Point::placeOf(const Access &access) {
  const auto indices = llvm::map_to_vector(indicesOf(access), [&](Value x) { return (*this)[x]; });
  return memoryOf(*launch, access.array).at(launch->b, indices, access.inBounds);
}

} // namespace sdlc::lowering
