#include "lowering/emit/bindings.h"

namespace sdlc::lowering {

void Bindings::bindArray(Value array, Value memory, ValueRange extents) {
  Parts parts{memory};
  llvm::append_range(parts, extents);
  bind(array, parts);
}

void Bindings::bindAll(ValueRange values, ValueRange flat) {
  for (Value value : values) {
    bind(value, flat.take_front(1 + rankOf(value)));
    flat = flat.drop_front(1 + rankOf(value));
  }
}

SmallVector<Value> Bindings::flatten(ValueRange values) const {
  SmallVector<Value> flat;
  for (Value value : values)
    flat.append(known.at(value));
  return flat;
}

SmallVector<Type> Bindings::flatTypes(ValueRange values) const {
  SmallVector<Type> types;
  for (Value value : values) {
    types.push_back(value.getType().isIntOrFloat() ? value.getType() : b.pointerType());
    types.append(rankOf(value), b.getI64Type());
  }
  return types;
}

} // namespace sdlc::lowering
