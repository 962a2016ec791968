// Reads and writes of one element, or of one for each lane.
#pragma once

#include "lowering/emit/emitter.h"

namespace sdlc::lowering {

struct Place {
  Type element;
  Value address; ///< Of lane 0 if there is a stride, and else of each lane.
  Value mask;    ///< Null, or where the access happens. Elsewhere a read gives zero.
  int lanes = 0; ///< 0 for one element.
  Value stride;  ///< Elements from one lane to the next, if that is regular.

  Value valid; ///< Null, or a condition on all lanes at once.

  Value read(Emitter &b) const;
  void write(Emitter &b, Value value) const;
};

/// A row-major array in generated code.
struct ArrayInMemory {
  Type element;
  Value data;
  SmallVector<Value, 4> extents;

  /// The number of the element at these indices, which may be vectors.
  Value position(Emitter &b, ValueRange indices) const;
  Value address(Emitter &b, ValueRange indices) const { return b.advance(data, element, position(b, indices)); }
  /// One element, which is valid within the extents, or anywhere if the indices are known to be `inBounds`.
  Place at(Emitter &b, ValueRange indices, bool inBounds) const;
};

} // namespace sdlc::lowering
