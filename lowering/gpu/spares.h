// A kernel allocates nothing. Within its loops every array has one owner, and arrays of one size take turns in buffers
// that the host has acquired. Those that are free lie on a stack of registers for each size, whose height at each point
// of the code is known when compiling.
#pragma once

#include "lowering/gpu/threads.h"

#include <map>

namespace sdlc::lowering {

class Spares {
public:
  using Size = int;
  using Heights = llvm::SmallDenseMap<Size, int>;

  explicit Spares(Launch &launch) : hostNeeded(launch.onHost.integer(1)), launch(launch) {}

  /// Arrays have the same Size if their extents have the same names.
  Size sizeOf(Value array);
  Value take(Size size);
  void give(Size size, Value memory);

  /// What is taken, less what is given. Each way to a point of the code must lead to the same heights.
  Heights heights;
  Value hostNeeded; ///< 0 if the loop has no iteration, and else 1.

private:
  struct Stack {
    Type element;
    SmallVector<Value> hostExtents;
    std::map<int, Variable> slots;
  };

  Launch &launch;
  std::vector<Stack> stacks;
};

} // namespace sdlc::lowering
