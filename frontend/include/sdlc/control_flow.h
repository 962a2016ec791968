#pragma once

#include "sdlc/axes.h"
#include "sdlc/core/control_flow.h"

namespace sdlc {

/// A compiled loop: `for (auto i : range(n))`, `range(start, stop)` or `range(start, stop, step)`, as in Python.
class range {
public:
  struct Bound {
    template <Operand X> Bound(const X &x) : value(core::cast(core::valueOf(x), core::DType::Int64)) { // NOLINT
      static_assert(IndexLike<X>, "sdlc: type mismatch: range takes integer scalars; '/' gives a floating-point "
                                  "number, so write floor_divide(a, b) or astype<int64_t>(x)");
    }
    core::Value value;
  };

  class Iterator {
  public:
    explicit Iterator(const range &owner) : owner(owner), passes(owner.count) {}
    Index operator*() const { return Index(owner.start + passes.counter() * owner.step); }
    void operator++() { passes.next(); }
    bool operator!=(End) const { return !passes.done(); }

  private:
    const range &owner;
    core::LoopPasses passes;
  };

  explicit range(Bound stop) : range(0, stop) {}
  range(Bound start, Bound stop, Bound step = 1)
      : start(start.value), step(step.value), count(core::rangeLength(start.value, stop.value, step.value)) {}

  Iterator begin() const { return Iterator(*this); }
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

/// Writes a line when the kernel runs. Each `{}` takes the next value; values left over follow, after spaces.
template <Operand... X> void print(const std::string &format, const X &...values) {
  core::print(format, {core::valueOf(values)...});
}
template <ArrayLike First, Operand... X> void print(const First &first, const X &...values) {
  print("{}", first, values...);
}

} // namespace sdlc
