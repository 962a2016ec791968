#pragma once

#include "sdlc/core/dtype.h"

#include <optional>
#include <string>
#include <vector>

/// The untyped core under the language. Element types and ranks are run-time data here, so it is compiled once.
namespace sdlc::core {

struct Node;
class Value;
using Values = std::vector<Value>;

/// A handle to an immutable scalar or array of the program being traced. Extents and indices are int64 scalars.
class Value {
public:
  Value() = default;
  explicit Value(const Node *node) : pointer(node) {}
  /// A weak literal.
  template <Number T> Value(T number) { // NOLINT(google-explicit-constructor)
    if constexpr (std::is_integral_v<T>)
      *this = integerLiteral(literalDType<T>, static_cast<int64_t>(number));
    else
      *this = floatingLiteral(literalDType<T>, static_cast<std::complex<double>>(number));
  }

  DType dtype() const;
  OperandType type() const;
  int rank() const;
  const Values &shape() const;
  /// A negative axis counts from the last.
  Value extent(int axis) const;
  Value size() const;

  /// The value of a bool or integer scalar that is known while tracing. An axis broadcasts if its extent `is(1)`.
  std::optional<int64_t> known() const;
  bool is(int64_t constant) const;
  /// Whether both are the same value of the IR; `==` compares elements.
  bool identical(Value other) const { return pointer == other.pointer; }
  bool isNull() const { return pointer == nullptr; }

  /// One element. The checks made so far must prove the indices in range.
  Value at(const Values &indices) const;
  /// One element, or zero out of range.
  Value atOrZero(const Values &indices) const;

  const Node *node() const { return pointer; }

private:
  static Value integerLiteral(DType type, int64_t number);
  static Value floatingLiteral(DType type, std::complex<double> number);

  const Node *pointer = nullptr;
};

/// A borrowed callable.
template <class Signature> class FunctionRef;
template <class Result, class... Args> class FunctionRef<Result(Args...)> {
public:
  template <class Function>
  FunctionRef(const Function &function) // NOLINT(google-explicit-constructor)
      : closure(&function),
        invoke([](const void *p, Args... args) -> Result { return (*static_cast<const Function *>(p))(args...); }) {}
  Result operator()(Args... args) const { return invoke(closure, args...); }

private:
  const void *closure;
  Result (*invoke)(const void *, Args...);
};

/// Reports a mistake in the user's program, at the line of theirs that is being traced, and exits with status 1.
[[noreturn]] void fail(const std::string &message);

/// `axis` counted from 0, or an error if an array of that rank has no such axis.
int normalizeAxis(int axis, int rank);

/// The value that a C++ object holds now. Assignments to it inside compiled control flow become loop-carried values
/// and results of branches. A copy is a new variable.
class Variable {
public:
  explicit Variable(Value value);
  Variable(const Variable &other);
  Variable &operator=(const Variable &other);
  ~Variable();

  Value get() const;
  void set(Value value);

  struct Slot;

private:
  Slot *slot;
};

} // namespace sdlc::core
