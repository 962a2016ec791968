#include "lowering/emit/host_values.h"

namespace sdlc::lowering {

HostValues::HostValues(Emitter &b, StringRef prefix)
    : Bindings(b), context(b.getBlock()->getArgument(0)), prefix(prefix),
      slots(b.variable(b.getI64Type(), 0).getDefiningOp<LLVM::AllocaOp>()) {}

ArrayInMemory HostValues::memoryOf(Value array) const {
  return {getElementTypeOrSelf(array), b.load(b.pointerType(), (*this)[array]), extentsOf(array)};
}

Value HostValues::write(const Frame &frame) {
  slotCount = std::max(slotCount, frame.size());
  slots.getArraySize().getDefiningOp<arith::ConstantOp>().setValueAttr(b.getI64IntegerAttr(slotCount));
  for (auto [value, slot] : frame.values())
    for (auto [offset, part] : llvm::enumerate(partsOf(value)))
      if (part)
        b.store(part, b.slot(slots, slot + static_cast<int>(offset)));
  return slots;
}

} // namespace sdlc::lowering
