#pragma once

#include "sdlc/axes.h"
#include "sdlc/core/control_flow.h"

namespace sdlc {

/// A compiled loop: `for (auto i : range(n))`, `range(start, stop)` or `range(start, stop, step)`, as in Python.
class range {
public:
  struct End {};

  class Iterator {
  public:
    Iterator(const range &owner, const void *frame) : owner(owner), passes(owner.count, frame) {}
    Index operator*() const { return Index(owner.start + passes.counter() * owner.step); }
    void operator++() { passes.next(); }
    bool operator!=(End) const { return !passes.done(); }

  private:
    const range &owner;
    core::LoopPasses passes;
  };

  explicit range(core::IndexArgument stop) : range(0, stop) {}
  range(core::IndexArgument start, core::IndexArgument stop, core::IndexArgument step = 1)
      : start(start.value), step(step.value), count(core::rangeLength(start.value, stop.value, step.value)) {}

  [[gnu::noinline]] Iterator begin() const { return {*this, __builtin_dwarf_cfa()}; }
  End end() const { return {}; }

private:
  core::Value start, step, count;
};

namespace core {
template <Operand X> Value conditionOf(const X &x) {
  static_assert(rank_of<X> == 0, "sdlc: rank mismatch: a condition is a scalar; reduce it with any(x) or all(x), or "
                                 "choose element by element with where(cond, a, b)");
  return cast(valueOf(x), DType::Bool);
}
} // namespace core

/// Leaves the innermost `range` loop, also from inside a branch.
template <Operand X> void break_if(const X &condition) { core::breakIf(core::conditionOf(condition)); }

template <Operand X, class Then, class Otherwise> void if_then(const X &condition, Then then, Otherwise otherwise) {
  static_assert(std::is_void_v<decltype(then())> && std::is_void_v<decltype(otherwise())>,
                "sdlc: a branch of if_then cannot return a value; assign to a variable declared before it");
  core::ifThen(core::conditionOf(condition), [&] { then(); }, [&] { otherwise(); });
}
template <Operand X, class Then> void if_then(const X &condition, Then then) {
  if_then(condition, then, [] {});
}

/// Stops the kernel with `message` unless every element of `condition` is true. Each `{}` takes the next scalar.
template <Operand C, Operand... X> void require(const C &condition, const std::string &message, const X &...values) {
  static_assert(((rank_of<X> == 0) && ...), "sdlc: rank mismatch: the message of require takes scalars");
  core::require(core::all(core::valueOf(condition), core::allAxes(rank_of<C>)),
                sizeof...(X) ? message : core::escapeBraces(message), {core::valueOf(values)...});
}

/// Writes a line when the kernel runs. Each `{}` in the first argument takes the next value; the arguments that are
/// left over follow, after spaces.
template <class... X> void print(const X &...arguments) {
  core::PrintedLine line;
  [[maybe_unused]] auto add = [&]<class Y>(const Y &argument) {
    if constexpr (Operand<Y>)
      line.addValue(core::valueOf(argument));
    else if constexpr (std::is_convertible_v<Y, std::string>)
      line.addText(argument);
    else
      static_assert(core::kNever<Y>, "sdlc: print takes text, numbers and dense arrays; give it a tuple's members one "
                                     "by one, and a sparse matrix as to_dense(A) or A.data()");
  };
  (add(arguments), ...);
  line.emit();
}

} // namespace sdlc
