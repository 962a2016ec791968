// The slots through which the host passes values to the runtime, and the runtime to stages.
#pragma once

#include "lowering/emit/place.h"
#include "runtime/schedule/plan.h"

namespace sdlc::lowering {

rt::Element elementOf(Type type);
inline rt::Element elementOf(Value value) { return elementOf(getElementTypeOrSelf(value)); }

/// Gives each value its slots when it is first asked for.
class Frame {
public:
  explicit Frame(int reserved) : count(reserved) {}

  int slotOf(Value value);
  rt::Operand operandOf(Value value) { return {slotOf(value), rankOf(value), elementOf(value)}; }
  /// The first of some slots that stand for no value.
  int reserve(int slots) { return std::exchange(count, count + slots); }
  int size() const { return count; }
  const llvm::MapVector<Value, int> &values() const { return slots; }

private:
  llvm::MapVector<Value, int> slots;
  int count;
};

/// A stage's view of its frame. Everything is read once, on entry.
class StageFrame {
public:
  StageFrame(Emitter &b, Frame &frame, Value pointer, Operation *stage)
      : b(b), frame(frame), pointer(pointer), stage(stage) {}

  /// A scalar from outside the stage.
  Value scalar(Value value);
  /// An array, or a scalar result as an array of rank 0.
  ArrayInMemory array(Value value);
  Value team() { return b.load(b.pointerType(), b.slot(pointer, rt::kTeamSlot)); }

private:
  /// Moves before all of the stage's loops.
  void moveToEntry();

  Emitter &b;
  Frame &frame;
  Value pointer;
  Operation *stage;
  DenseMap<Value, Value> scalars;
  DenseMap<Value, ArrayInMemory> arrays;
};

/// Moves the builder out to `block`, just before the op that it was inside. It stays if it is in that block already.
void moveOutTo(OpBuilder &builder, Block *block);

} // namespace sdlc::lowering
