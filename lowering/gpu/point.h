#pragma once

#include "lowering/gpu/launch.h"

namespace sdlc::lowering {

ArrayInMemory memoryOf(const Launch &launch, Value array);
/// One element, or zero where it is not valid.
Value readOrZero(Launch &launch, const Place &place);

/// A map's body at one point. Each value is emitted when it is first asked for.
class Point {
public:
  /// Of a sparse map, the index along axis 1 is the number of an entry. Indices that will not be needed may be null.
  Point(Launch &launch, MapOp map, ValueRange indices);

  Value operator[](Value value);
  void set(Value value, Value emitted) { known[value] = emitted; }
  Place placeOf(const Access &access);

  /// Whether all tests of bounds that follow from the indices alone hold here. Each is monotonic in each index.
  Value isInterior(const IndexSpace &space);
  /// Leaves those tests out.
  void assumeInterior(const IndexSpace &space);

private:
  Launch *launch;
  MapOp map;
  DenseMap<Value, Value> known;
  SmallPtrSet<Operation *, 8> validLoads;
};

} // namespace sdlc::lowering
