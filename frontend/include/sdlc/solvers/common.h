#pragma once

// What the solvers share: operators, and the reasons for stopping.

#include "sdlc/progress.h"
#include "sdlc/sdlc.h"

namespace sdlc::solvers {

/// A dense or sparse matrix.
template <class A>
concept StoredMatrix = core::kIsSparse<A> || (ArrayLike<A> && rank_of<A> == 2);

/// A matrix that is known only by its products, for methods that need its transpose or its shape.
template <class Forward, class Adjoint> struct LinearOperator {
  Index shape(int axis) const { return axis == 0 ? rows : columns; }
  template <class X> auto operator()(const X &x) const { return forward(x); }

  Forward forward;
  Adjoint adjoint;
  Index rows, columns;
};
template <class Forward, class Adjoint, class Rows, class Columns>
LinearOperator(Forward, Adjoint, Rows, Columns) -> LinearOperator<Forward, Adjoint>;

/// A stored matrix, a LinearOperator, or a function from `X` to its product.
template <class A, class X>
concept Operator = StoredMatrix<A> || std::invocable<const A &, const X &>;

template <ArrayLike X, Operator<array_of<X>> Op> auto product(const Op &A, const X &x) {
  if constexpr (StoredMatrix<Op>)
    return matmul(A, array_of<X>(x));
  else
    return array_of<decltype(A(array_of<X>(x)))>(A(array_of<X>(x)));
}

template <ArrayLike Y, class Op> auto transposed_product(const Op &A, const Y &y) {
  if constexpr (StoredMatrix<Op>)
    return matmul(transpose(A), array_of<Y>(y));
  else
    return product(A.adjoint, y);
}

/// Why an iterative solver stopped.
namespace status {
constexpr int64_t converged = 0, iteration_limit = 1, not_finite = 2, indefinite = 3, singular = 4, breakdown = 5,
                  stagnated = 6, not_symmetric = 7;
}

/// Makes a program say why a solver has not converged, and exit with 1 once its results are saved. `measure` names what
/// `tol` bounds. A `tol` of 0 asks for a fixed number of steps, so that only a defect is a failure.
inline void report(const Index &code, const Index &iterations, const std::string &measure, const Scalar<double> &value,
                   const Scalar<double> &tol) {
  const auto explain = [&](int64_t reason, const std::string &text) {
    const bool excusable = reason == status::iteration_limit || reason == status::stagnated;
    expect(logical_or(code != reason, logical_and(tol == 0, excusable)),
           "not converged (status {}) after {} iterations: " + text + "; the " + measure + " is {}, and tol is {}",
           code, iterations, value, tol);
  };
  explain(status::iteration_limit, "the iteration limit maxit was reached");
  explain(status::not_finite, "a NaN or an infinity is in the input, or arose from it");
  explain(status::indefinite, "the matrix or the preconditioner is indefinite, not positive definite");
  explain(status::singular, "the matrix is singular to working precision");
  explain(status::not_symmetric, "the matrix is not symmetric, which this method needs");
  explain(status::breakdown, "the method broke down");
  explain(status::stagnated, "the method stagnated, and further steps gain nothing");
}

} // namespace sdlc::solvers
