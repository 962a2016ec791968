#include "lowering/emit/frame.h"

namespace sdlc::lowering {

rt::Element elementOf(Type type) {
  using enum rt::Element;
  return type.isF64()         ? Float64
         : type.isF32()       ? Float32
         : type.isInteger(64) ? Int64
         : type.isInteger(32) ? Int32
                              : Bool;
}

int Frame::slotOf(Value value) {
  auto [entry, added] = slots.try_emplace(value, count);
  if (added)
    count += 1 + rankOf(value);
  return entry->second;
}

void moveOutTo(OpBuilder &builder, Block *block) {
  if (builder.getBlock() != block)
    builder.setInsertionPoint(block->findAncestorOpInBlock(*builder.getBlock()->getParentOp()));
}

void StageFrame::moveToEntry() { moveOutTo(b, pointer.getParentBlock()); }

Value StageFrame::scalar(Value value) {
  Value &known = scalars[value];
  if (!known) {
    const OpBuilder::InsertionGuard guard(b);
    moveToEntry();
    auto literal = value.getDefiningOp<arith::ConstantOp>();
    known = literal ? b.insert(literal->clone())->getResult(0)
                    : b.load(value.getType(), b.slot(pointer, frame.slotOf(value)));
  }
  return known;
}

ArrayInMemory StageFrame::array(Value value) {
  if (auto known = arrays.find(value); known != arrays.end())
    return known->second;
  const OpBuilder::InsertionGuard guard(b);
  moveToEntry();
  const int slot = frame.slotOf(value);
  ArrayInMemory array{getElementTypeOrSelf(value), b.slot(pointer, slot)};
  if (isArray(value))
    array.data = b.load(b.pointerType(), array.data);
  // Extents that are known to be equal get one name, so that arrays share their address arithmetic.
  for (int axis = 0; axis < rankOf(value); ++axis) {
    Value known = knownExtent(value, axis, stage);
    const bool named = known && (scalars.contains(known) || matchPattern(known, m_Constant()));
    array.extents.push_back(named ? scalar(known) : b.load(b.getI64Type(), b.slot(pointer, slot + 1 + axis)));
    if (known)
      scalars.try_emplace(known, array.extents.back());
  }
  return arrays[value] = array;
}

} // namespace sdlc::lowering
