#include "lowering/cpu/host_values.h"

namespace sdlc::lowering {

HostValues::HostValues(Emitter &b)
    : context(b.getBlock()->getArgument(0)), b(b),
      slots(b.variable(b.getI64Type(), 0).getDefiningOp<LLVM::AllocaOp>()) {}

void HostValues::bindAll(ValueRange values, ValueRange flat) {
  for (Value value : values) {
    bind(value, flat.take_front(1 + rankOf(value)));
    flat = flat.drop_front(1 + rankOf(value));
  }
}

SmallVector<Value> HostValues::flatten(ValueRange values) const {
  SmallVector<Value> flat;
  for (Value value : values)
    flat.append(known.at(value));
  return flat;
}

SmallVector<Type> HostValues::flatTypes(ValueRange values) const {
  SmallVector<Type> types;
  for (Value value : values) {
    types.push_back(isArray(value) ? b.pointerType() : value.getType());
    types.append(rankOf(value), b.getI64Type());
  }
  return types;
}

ArrayInMemory HostValues::memoryOf(Value array) const {
  const Parts &parts = known.at(array);
  return {getElementTypeOrSelf(array), b.load(b.pointerType(), parts.front()), {parts.begin() + 1, parts.end()}};
}

Value HostValues::write(const Frame &frame) {
  slotCount = std::max(slotCount, frame.size());
  slots.getArraySize().getDefiningOp<arith::ConstantOp>().setValueAttr(b.getI64IntegerAttr(slotCount));
  for (auto [value, slot] : frame.values())
    for (auto [offset, part] : llvm::enumerate(known.at(value)))
      if (part)
        b.store(part, b.slot(slots, slot + static_cast<int>(offset)));
  return slots;
}

} // namespace sdlc::lowering
