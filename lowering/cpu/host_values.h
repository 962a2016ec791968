// What the values of a kernel are in its schedule: an array is its buffer and its extents, and all else is one value.
#pragma once

#include "lowering/cpu/frame.h"

namespace sdlc::lowering {

class HostValues {
public:
  using Parts = SmallVector<Value, 4>;

  /// The builder is at the start of an rt::Schedule.
  explicit HostValues(Emitter &b);

  void bind(Value value, Parts parts) { known[value] = std::move(parts); }
  /// Takes the parts of each value in turn from `flat`.
  void bindAll(ValueRange values, ValueRange flat);
  /// The buffer of `sdl.empty` and `sdl.full` is null.
  Parts partsOf(Value value) const { return known.at(value); }
  /// A scalar, a layout, or an array's buffer.
  Value operator[](Value value) const { return known.at(value).front(); }
  SmallVector<Value> flatten(ValueRange values) const;
  SmallVector<Type> flatTypes(ValueRange values) const;
  ArrayInMemory memoryOf(Value array) const;

  /// Writes the values of a frame to the schedule's slots, and returns those. All frames share them.
  Value write(const Frame &frame);

  Value context;

private:
  Emitter &b;
  DenseMap<Value, Parts> known;
  LLVM::AllocaOp slots;
  int slotCount = 0;
};

template <class T> StringRef bytesOfAll(ArrayRef<T> items) {
  return {reinterpret_cast<const char *>(items.data()), items.size() * sizeof(T)};
}

} // namespace sdlc::lowering
