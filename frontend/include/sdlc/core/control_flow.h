#pragma once

#include "sdlc/core/value.h"

namespace sdlc::core {

class Loop;

/// Drives the passes over the body of a compiled loop, as the iterator of a range-based for.
class LoopPasses {
public:
  /// The stack frames that last as long as the loop lie above `frame`.
  LoopPasses(Value count, const void *frame);
  LoopPasses(const LoopPasses &) = delete;
  ~LoopPasses();

  bool done() const { return loop == nullptr; }
  /// Counts from 0.
  Value counter() const;
  void next();

private:
  Loop *loop;
};

/// The number of elements of Python's `range(start, stop, step)`, which may come out negative for none.
Value rangeLength(Value start, Value stop, Value step);

/// `sdl.loop`. The body is called several times, and may change only Variables.
void loop(Value count, FunctionRef<void(Value counter)> body);
void breakIf(Value condition);
void ifThen(Value condition, FunctionRef<void()> then, FunctionRef<void()> otherwise = [] {});

} // namespace sdlc::core
