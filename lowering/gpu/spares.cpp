#include "lowering/gpu/spares.h"

namespace sdlc::lowering {

Spares::Size Spares::sizeOf(Value array) {
  Stack wanted{getElementTypeOrSelf(array), launch.hostExtentsOf(array)};
  const auto same = llvm::find_if(stacks, [&](const Stack &stack) {
    return bytesOf(stack.element) == bytesOf(wanted.element) && stack.hostExtents == wanted.hostExtents;
  });
  const auto size = static_cast<Size>(same - stacks.begin());
  if (same == stacks.end())
    stacks.push_back(std::move(wanted));
  return size;
}

Value Spares::take(Size size) {
  Stack &stack = stacks[size];
  const int height = heights[size]++;
  if (!stack.slots.contains(height)) {
    SmallVector<Value> extents{hostNeeded};
    extents.append(stack.hostExtents);
    stack.slots.emplace(height, Variable::atEntry(launch.b, launch.acquire(stack.element, extents)));
  }
  return stack.slots.at(height).get();
}

void Spares::give(Size size, Value memory) {
  // Below zero lie the buffers that a loop's arrays came in.
  stacks[size].slots.try_emplace(--heights[size], launch.b, memory.getType()).first->second.set(memory);
}

} // namespace sdlc::lowering
