// Scalars, extents, checks, loops and branches: what a schedule and a GPU's kernel have in common.
#pragma once

#include "lowering/emit/bindings.h"

namespace sdlc::lowering {

class ControlFlow {
public:
  ControlFlow(const ControlFlow &) = delete;
  virtual ~ControlFlow() = default;

protected:
  ControlFlow(Emitter &b, Bindings &values) : b(b), values(values) {}

  /// Returns the parts of what the block passes on.
  virtual SmallVector<Value> emitBlock(Block &block);
  /// Whether the op is the subclass's own, and has been emitted.
  virtual bool lowerOwn(Operation *op) = 0;
  /// The parts of the values that a loop starts with, or that an exit or a terminator passes on.
  virtual SmallVector<Value> passOn(Operation *op, ValueRange passed) = 0;
  /// Ends the current block with a failure. The message has its source line.
  virtual void fail(StringRef message, ValueRange operands) = 0;

  void lowerCommon(Operation *op);
  /// `first` has the parts of what the loop carries.
  void emitLoop(LoopOp loop, Value count, ValueRange first);
  /// Emits `taken`, which ends its block, under a condition, and goes on where that is false.
  void branchOff(Value condition, function_ref<void()> taken);
  /// Binds `results` to the parts that `side(true)` or `side(false)` gives.
  void choose(Value condition, ValueRange results, function_ref<SmallVector<Value>(bool)> side);

  Emitter &b;
  Bindings &values;
  bool complete = true; ///< False once an op has been refused.

private:
  Block *addBlock(ArrayRef<Type> types = {});
  void failUnless(Value condition, StringRef message, ValueRange operands);

  void lower(BreakIfOp exit);
  void lower(scf::IfOp branch);
  void lower(SameOp same);
  void lower(RequireOp require);

  DenseMap<Operation *, Block *> exits;
};

} // namespace sdlc::lowering
