#pragma once

#include "sdlc/core/operations.h"
#include "sdlc/subscripts.h"

#include <array>

namespace sdlc {

template <class T, int Rank> class Expression;
template <class T, int Rank> class Selected;

namespace core {

// A namespace apart, so that argument-dependent lookup does not search the core.
namespace overloads {
/// A base of `Array`. It is the worst match that an array argument can have, so a function of ours that takes it
/// yields to a function of the user's with the same name. Those beyond the array API do.
template <class T, int Rank> struct Yielding {
  const Array<T, Rank> &array() const { return static_cast<const Array<T, Rank> &>(*this); }
};
} // namespace overloads
using overloads::Yielding;

/// Whether assigning `X` to elements of type `T` keeps its kind, as NumPy's in-place operators demand.
template <class T, class X> constexpr bool kKeepsKind = kindOf(typeOf<X>.dtype) <= kindOf(dtypeOf<T>);

template <class T, int Rank, class X> constexpr void checkUpdate() {
  using Left = Array<T, Rank>;
  SDLC_ASSERT_FITS(rank_of<X> <= Rank, "rank", X, Left,
                   "reduce or index the right side, or declare the left side with that rank");
  SDLC_ASSERT_FITS((kKeepsKind<T, X>), "type", X, Left,
                   "convert the right side with astype<T>(x), or use floor_divide to divide integers");
}

/// `result` in the place of `old`, whose type and shape it must keep.
Value updated(Value old, Value result);

} // namespace core

#define SDLC_COMPOUND_ASSIGNMENTS(DEFINE)                                                                              \
  DEFINE(+=, +)                                                                                                        \
  DEFINE(-=, -)                                                                                                        \
  DEFINE(*=, *) DEFINE(/=, /) DEFINE(%=, %) DEFINE(&=, &) DEFINE(|=, |) DEFINE(^=, ^) DEFINE(<<=, <<) DEFINE(>>=, >>)

/// A variable that holds an array value. Element type and rank are static, and extents are run-time values.
/// Expressions derive from it, so a template that takes `const Array<T, Rank> &` takes them too.
template <class T, int Rank> class Array : public core::Yielding<T, Rank> {
  static_assert(std::is_same_v<T, core::TypeOf<core::dtypeOf<T>>>,
                "sdlc: an element type is bool, int32_t, int64_t, float, double or std::complex of the last two");

public:
  using value_type = T;
  using array_type = Array;
  static constexpr int rank = Rank;
  static constexpr core::DType dtype = core::dtypeOf<T>;

  /// Zero, or an array with no elements.
  Array() : variable(core::full(core::cast(0, dtype), core::Values(Rank, core::cast(0, core::DType::Int64)))) {}
  /// Wraps a value of the core that has this rank, and casts it to `T`.
  explicit Array(core::Value value) : variable(core::withType(value, dtype, Rank)) {}
  Array(const Array &) = default;

  /// Converts where no information is lost.
  template <Operand X> constexpr Array(const X &x) : Array(core::valueOf(x)) { // NOLINT(google-explicit-constructor)
    if constexpr (rank_of<X> == 0) {
      SDLC_ASSERT_FITS(Rank == 0, "rank", X, Array,
                       "make an array with zeros<T>(n), full(n, value) or full_like(x, value)");
    } else {
      SDLC_ASSERT_FITS(
          rank_of<X> == Rank, "rank", X, Array,
          "declare the variable or parameter with the value's rank, or reshape, index or reduce the value");
    }
    SDLC_ASSERT_FITS((core::typeOf<X> | core::OperandType{dtype, false}).dtype == dtype, "type", X, Array,
                     "that would lose information, so write astype<T>(x), or declare the variable with the value's "
                     "element type");
  }

  // Not for bool, where `Vector<bool> copy{mask}` would choose the list.
  Array(std::initializer_list<T> elements)
    requires(Rank == 1 && !std::is_same_v<T, bool>)
      : Array(core::stack(core::Values(elements.begin(), elements.end()))) {}
  Array(std::initializer_list<std::initializer_list<T>> rows)
    requires(Rank == 2 && !std::is_same_v<T, bool>)
      : Array() {
    core::Values vectors;
    for (std::initializer_list<T> row : rows)
      vectors.push_back(Vector<T>(row).value());
    variable.set(core::stack(vectors));
  }

  Array &operator=(const Array &) & = default;

#define SDLC_DEFINE(assign, op)                                                                                        \
  template <Operand X> auto &operator assign(const X &x) & {                                                           \
    core::checkUpdate<T, Rank, decltype(*this op x)>();                                                                \
    variable.set(core::updated(value(), value() op core::valueOf(x)));                                                 \
    return *this;                                                                                                      \
  }
  SDLC_COMPOUND_ASSIGNMENTS(SDLC_DEFINE)
#undef SDLC_DEFINE

  Array &operator++() & { return *this += 1; }
  Array &operator--() & { return *this -= 1; }
  Array operator++(int) & {
    Array old = *this;
    *this += 1;
    return old;
  }
  Array operator--(int) & {
    Array old = *this;
    *this -= 1;
    return old;
  }

  template <class... X> auto operator()(const X &...subscripts) & {
    return Selected<T, core::selectedRank<Rank, X...>()>(variable,
                                                         core::select(value(), {core::subscriptOf(subscripts)...}));
  }
  template <class... X> auto operator()(const X &...subscripts) const & {
    return Expression<T, core::selectedRank<Rank, X...>()>(
        core::read(core::select(value(), {core::subscriptOf(subscripts)...})));
  }

  Index shape(int axis) const { return Index(value().extent(axis)); }
  std::array<Index, Rank> shape() const {
    std::array<Index, Rank> extents;
    for (int axis = 0; axis < Rank; ++axis)
      extents[axis] = shape(axis);
    return extents;
  }
  Index size() const { return Index(value().size()); }

  template <core::Number N> constexpr explicit(!std::is_same_v<N, bool>) operator N() const {
    static_assert(!std::is_same_v<N, bool>,
                  "sdlc: a traced value is not known until the kernel runs, so it cannot be used as a C++ bool; write "
                  "if_then(cond, [&] {...}) or where(cond, a, b), or loop over range(n) with break_if(cond)");
    static_assert(std::is_same_v<N, bool>, "sdlc: a traced value is not known until the kernel runs, so it cannot "
                                           "become a C++ number; change its element type with astype<T>(x)");
    return {};
  }

  template <class X> auto operator[](const X &) const {
    static_assert(core::kNever<X>, "sdlc: subscripts go in parentheses; write x(i) or A(i, j)");
    return *this;
  }

  /// The current value, for the core.
  core::Value value() const { return variable.get(); }

private:
  core::Variable variable;
};

#define SDLC_REFUSE_ASSIGNMENT(assign, op)                                                                             \
  template <class X> void operator assign(const X &) const & { core::refuseAssignment<X>(); }

namespace core {
template <class X> constexpr void refuseAssignment() {
  static_assert(kNever<X>, "sdlc: cannot assign to an expression, which 'auto' has kept or a const array has given; "
                           "declare the variable with its type, as in Vector<double> x = a + b or array_of<X> x = e, "
                           "and write A(i, j) = v for A(i)(j) = v");
}
} // namespace core

/// The result of an operator: the values that its operands had where it was written. It cannot be assigned to.
template <class T, int Rank> class Expression : public Array<T, Rank> {
public:
  explicit Expression(core::Value value) : Array<T, Rank>(value) {}
  Expression(const Array<T, Rank> &x) : Array<T, Rank>(x) {}
  Expression(const Expression &) = default;

  void operator=(const Expression &) const & { core::refuseAssignment<T>(); }
  SDLC_REFUSE_ASSIGNMENT(=, )
  SDLC_COMPOUND_ASSIGNMENTS(SDLC_REFUSE_ASSIGNMENT)

  template <class... X> auto operator()(const X &...subscripts) const {
    return static_cast<const Array<T, Rank> &>(*this)(subscripts...);
  }
};

/// `x(...)`: an expression that can be assigned to where it is written, which changes `x`.
template <class T, int Rank> class Selected : public Expression<T, Rank> {
public:
  Selected(core::Variable &target, const core::Selection *selection)
      : Expression<T, Rank>(core::read(selection)), target(&target), selection(selection) {}
  Selected(const Selected &) = default;

  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
  void operator=(const Selected &) const & { core::refuseAssignment<T>(); }
  SDLC_REFUSE_ASSIGNMENT(=, )
  SDLC_COMPOUND_ASSIGNMENTS(SDLC_REFUSE_ASSIGNMENT)

  template <Operand X> void operator=(const X &x) && {
    if constexpr (std::is_same_v<T, bool> && std::is_integral_v<X>)
      combine(core::Combiner::Assign, x != 0);
    else
      combine(core::Combiner::Assign, x);
  }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
  void operator=(const Selected &x) && { combine(core::Combiner::Assign, x); }

#define SDLC_DEFINE(assign, op)                                                                                        \
  template <class X> void operator assign(const X &x) && {                                                             \
    core::checkUpdate<T, Rank, decltype(*this op x)>();                                                                \
    target->set(core::update(selection, target->get(), this->value(), core::valueOf(x),                                \
                             [](core::Value a, core::Value b) { return a op b; }));                                    \
  }
  SDLC_COMPOUND_ASSIGNMENTS(SDLC_DEFINE)
#undef SDLC_DEFINE

  void operator++() && { std::move(*this) += 1; }
  void operator--() && { std::move(*this) -= 1; }
  void operator++(int) && { std::move(*this) += 1; }
  void operator--(int) && { std::move(*this) -= 1; }

  template <Operand X> void combine(core::Combiner combiner, const X &x) {
    core::checkUpdate<T, Rank, X>();
    target->set(core::write(selection, target->get(), combiner, core::valueOf(x)));
  }

private:
  core::Variable *target;
  const core::Selection *selection;
};

template <class Char, class T, int Rank> auto &operator<<(std::basic_ostream<Char> &stream, const Array<T, Rank> &) {
  static_assert(core::kNever<T>, "sdlc: a traced value is not known until the kernel runs, so a C++ stream cannot show "
                                 "it; write print(\"x =\", x)");
  return stream;
}

#undef SDLC_REFUSE_ASSIGNMENT
#undef SDLC_COMPOUND_ASSIGNMENTS

} // namespace sdlc
