// What the values of a kernel are in generated code: an array is its memory and its extents, and all else is one value.
#pragma once

#include "lowering/emit/emitter.h"

namespace sdlc::lowering {

class Bindings {
public:
  using Parts = SmallVector<Value, 4>;

  explicit Bindings(Emitter &b) : b(b) {}

  void bind(Value value, Parts parts) { known[value] = std::move(parts); }
  void bindArray(Value array, Value memory, ValueRange extents);
  /// Takes the parts of each value in turn from `flat`.
  void bindAll(ValueRange values, ValueRange flat);
  /// The memory of `sdl.empty` and `sdl.full` is null.
  Parts partsOf(Value value) const { return known.at(value); }
  /// A scalar, a layout, or an array's memory.
  Value operator[](Value value) const { return known.at(value).front(); }
  Parts extentsOf(Value array) const { return Parts(ArrayRef(known.at(array)).drop_front()); }
  SmallVector<Value> flatten(ValueRange values) const;
  SmallVector<Type> flatTypes(ValueRange values) const;

protected:
  Emitter &b;

private:
  DenseMap<Value, Parts> known;
};

} // namespace sdlc::lowering
