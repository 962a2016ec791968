#pragma once

#include "sdlc/core/linalg.h"
#include "sdlc/manipulation.h"
#include "sdlc/products.h"
#include "sdlc/sparse.h"

namespace sdlc {

enum class Triangle { Lower, Upper };
inline constexpr Triangle lower = Triangle::Lower, upper = Triangle::Upper;
inline constexpr struct UnitDiagonal {
} unit_diagonal;
/// Asks `qr` and `svd` for square orthogonal factors.
inline constexpr struct FullMatrices {
} full_matrices;

namespace core {

/// The rank of a result with `Axes` axes for each matrix of an operand.
template <int Rank, int Axes> constexpr int rankPerMatrix() {
  static_assert(Rank >= 2, "sdlc: rank mismatch: this function takes a matrix, or matrices along the last two axes");
  return largest({Rank - 2}) + Axes;
}
template <class T, int Rank, int Axes> using PerMatrix = Array<FloatingOf<T>, rankPerMatrix<Rank, Axes>()>;
template <class T, int Rank, int Axes> using RealPerMatrix = PerMatrix<RealOf<T>, Rank, Axes>;
template <class T, int Rank, int Axes>
using ComplexPerMatrix = PerMatrix<std::complex<RealOf<FloatingOf<T>>>, Rank, Axes>;

template <int Rank, int RightRank> constexpr int solutionRank() {
  static_assert(RightRank >= 1, "sdlc: rank mismatch: the right-hand side is a vector or a matrix, not a scalar");
  return RightRank == 1 ? rankPerMatrix<Rank, 1>() : largest({rankPerMatrix<Rank, 2>(), RightRank});
}
template <class T, int Rank, class U, int RightRank>
using Solution = Array<FloatingOf<Promoted<T, U>>, solutionRank<Rank, RightRank>()>;

/// The value of an argument that may be left out, or null.
inline Value optionalValue() { return {}; }
template <Operand X> Value optionalValue(const X &x) { return valueOf(x); }

} // namespace core

namespace linalg {

using sdlc::diagonal, sdlc::matmul, sdlc::matrix_transpose, sdlc::outer, sdlc::tensordot, sdlc::trace, sdlc::vecdot;
using sdlc::full_matrices, sdlc::lower, sdlc::unit_diagonal, sdlc::upper;

template <class T, int Rank> auto cholesky(const Array<T, Rank> &A, Triangle triangle = lower) {
  return core::PerMatrix<T, Rank, 2>(core::cholesky(A.value(), triangle == upper));
}

template <class T, int Rank, class U, int RightRank, std::same_as<UnitDiagonal>... Unit>
auto solve_triangular(const Array<T, Rank> &A, const Array<U, RightRank> &b, Triangle triangle = upper, Unit...) {
  return core::Solution<T, Rank, U, RightRank>(
      core::solveTriangular(A.value(), b.value(), triangle == lower, sizeof...(Unit) > 0));
}

/// Solves A x = b, given `cholesky(A, triangle)`.
template <class T, int Rank, class U, int RightRank>
auto cho_solve(const Array<T, Rank> &factor, const Array<U, RightRank> &b, Triangle triangle = lower) {
  return core::Solution<T, Rank, U, RightRank>(core::choSolve(factor.value(), b.value(), triangle == lower));
}

template <class T, int Rank, class U, int RightRank> auto solve(const Array<T, Rank> &A, const Array<U, RightRank> &b) {
  return core::Solution<T, Rank, U, RightRank>(core::solve(A.value(), b.value()));
}

template <class T, int Rank> auto inv(const Array<T, Rank> &A) {
  return core::PerMatrix<T, Rank, 2>(core::inv(A.value()));
}
template <class T, int Rank> auto det(const Array<T, Rank> &A) {
  return core::PerMatrix<T, Rank, 0>(core::det(A.value()));
}

template <class T, int Rank> struct Slogdet {
  core::PerMatrix<T, Rank, 0> sign;
  core::RealPerMatrix<T, Rank, 0> logabsdet;
};
template <class T, int Rank> auto slogdet(const Array<T, Rank> &A) {
  core::Values parts = core::slogdet(A.value());
  return Slogdet<T, Rank>{core::PerMatrix<T, Rank, 0>(parts[0]), core::RealPerMatrix<T, Rank, 0>(parts[1])};
}

template <class T, int Rank> struct Qr {
  core::PerMatrix<T, Rank, 2> Q, R;
};
template <class T, int Rank, std::same_as<FullMatrices>... Full> auto qr(const Array<T, Rank> &A, Full...) {
  core::Values parts = core::qr(A.value(), sizeof...(Full) > 0);
  return Qr<T, Rank>{core::PerMatrix<T, Rank, 2>(parts[0]), core::PerMatrix<T, Rank, 2>(parts[1])};
}

template <class T, int Rank> struct Eigh {
  core::RealPerMatrix<T, Rank, 1> eigenvalues;
  core::PerMatrix<T, Rank, 2> eigenvectors;
};
template <class T, int Rank> auto eigh(const Array<T, Rank> &A) {
  core::Values parts = core::eigh(A.value(), true);
  return Eigh<T, Rank>{core::RealPerMatrix<T, Rank, 1>(parts[0]), core::PerMatrix<T, Rank, 2>(parts[1])};
}
template <class T, int Rank> auto eigvalsh(const Array<T, Rank> &A) {
  return core::RealPerMatrix<T, Rank, 1>(core::eigh(A.value(), false)[0]);
}

template <class T, int Rank> struct Eig {
  core::ComplexPerMatrix<T, Rank, 1> eigenvalues;
  core::ComplexPerMatrix<T, Rank, 2> eigenvectors;
};
template <class T, int Rank> auto eig(const Array<T, Rank> &A) {
  core::Values parts = core::eig(A.value(), true);
  return Eig<T, Rank>{core::ComplexPerMatrix<T, Rank, 1>(parts[0]), core::ComplexPerMatrix<T, Rank, 2>(parts[1])};
}
template <class T, int Rank> auto eigvals(const Array<T, Rank> &A) {
  return core::ComplexPerMatrix<T, Rank, 1>(core::eig(A.value(), false)[0]);
}

template <class T, int Rank> struct Svd {
  core::PerMatrix<T, Rank, 2> U;
  core::RealPerMatrix<T, Rank, 1> S;
  core::PerMatrix<T, Rank, 2> Vh;
};
template <class T, int Rank, std::same_as<FullMatrices>... Full> auto svd(const Array<T, Rank> &A, Full...) {
  core::Values parts = core::svd(A.value(), sizeof...(Full) > 0);
  return Svd<T, Rank>{core::PerMatrix<T, Rank, 2>(parts[1]), core::RealPerMatrix<T, Rank, 1>(parts[0]),
                      core::PerMatrix<T, Rank, 2>(parts[2])};
}
template <class T, int Rank> auto svdvals(const Array<T, Rank> &A) {
  return core::RealPerMatrix<T, Rank, 1>(core::svdvals(A.value()));
}

template <class T, int Rank, Operand... Tolerance> auto pinv(const Array<T, Rank> &A, const Tolerance &...rtol) {
  return core::PerMatrix<T, Rank, 2>(core::pinv(A.value(), core::optionalValue(rtol...)));
}
template <class T, int Rank, Operand... Tolerance> auto matrix_rank(const Array<T, Rank> &A, const Tolerance &...rtol) {
  return Array<int64_t, core::rankPerMatrix<Rank, 0>()>(core::matrixRank(A.value(), core::optionalValue(rtol...)));
}

template <class T, int Rank, int RightRank> struct Lstsq {
  static constexpr int kBatchRank = core::largest({Rank, RightRank}) - 2;
  core::Solution<T, Rank, T, RightRank> x;
  Array<core::RealOf<T>, core::solutionRank<Rank, RightRank>() - 1> residuals;
  Array<int64_t, kBatchRank> rank;
  Array<core::RealOf<T>, kBatchRank + 1> s;
};
template <class T, int Rank, class U, int RightRank, Operand... Tolerance>
auto lstsq(const Array<T, Rank> &A, const Array<U, RightRank> &b, const Tolerance &...rtol) {
  using Result = Lstsq<core::FloatingOf<core::Promoted<T, U>>, Rank, RightRank>;
  core::Values parts = core::lstsq(A.value(), b.value(), core::optionalValue(rtol...));
  return Result{decltype(Result::x)(parts[0]), decltype(Result::residuals)(parts[1]), decltype(Result::rank)(parts[2]),
                decltype(Result::s)(parts[3])};
}

/// A negative exponent raises the inverse, and must be a plain C++ integer.
template <class T, int Rank, ScalarLike N> auto matrix_power(const Array<T, Rank> &A, const N &exponent) {
  return Array<T, core::rankPerMatrix<Rank, 2>()>(core::matrixPower(A.value(), core::indexOf(exponent)));
}

template <ArrayLike A, ArrayLike B> auto cross(const A &a, const B &b, int axis = -1) {
  return array_of<A, B>(core::cross(a.value(), b.value(), axis));
}

/// The order of a vector norm, where a bare integer would be an axis: `vector_norm(X, 0, linalg::ord(1))`.
struct ord {
  explicit constexpr ord(double p) : p(p) {}
  double p;
};
enum class NamedNorm { Frobenius, Nuclear };
inline constexpr NamedNorm fro = NamedNorm::Frobenius, nuc = NamedNorm::Nuclear;

template <class T, int Rank> using Norm = Array<core::RealOf<core::FloatingOf<T>>, Rank>;

template <class T, int Rank> auto vector_norm(const Array<T, Rank> &x, ord order = ord(2)) {
  return Norm<T, 0>(core::vectorNorm(x.value(), core::allAxes(Rank), false, order.p));
}
template <class T, int Rank> auto vector_norm(const Array<T, Rank> &x, KeepDims, ord order = ord(2)) {
  return Norm<T, Rank>(core::vectorNorm(x.value(), core::allAxes(Rank), true, order.p));
}
template <class T, int Rank, int Count>
auto vector_norm(const Array<T, Rank> &x, const int (&axes)[Count], ord order = ord(2)) {
  return Norm<T, core::reducedRank<Rank, Count>()>(core::vectorNorm(x.value(), {axes, axes + Count}, false, order.p));
}
template <class T, int Rank, int Count>
auto vector_norm(const Array<T, Rank> &x, const int (&axes)[Count], KeepDims, ord order = ord(2)) {
  return Norm<T, Rank>(core::vectorNorm(x.value(), {axes, axes + Count}, true, order.p));
}
template <class T, int Rank, std::same_as<int> Axis, class... Options>
auto vector_norm(const Array<T, Rank> &x, Axis axis, Options... options) {
  return vector_norm(x, {axis}, options...);
}

template <class T, int Rank> auto matrix_norm(const Array<T, Rank> &A, double order) {
  return core::RealPerMatrix<T, Rank, 0>(core::operatorNorm(A.value(), order));
}
template <class T, int Rank> auto matrix_norm(const Array<T, Rank> &A, ord order) { return matrix_norm(A, order.p); }
template <class T, int Rank> auto matrix_norm(const Array<T, Rank> &A, NamedNorm name = fro) {
  return core::RealPerMatrix<T, Rank, 0>(name == fro ? core::vectorNorm(A.value(), {-2, -1}, false, 2)
                                                     : core::sum(core::svdvals(A.value()), {-1}));
}
template <class T, int Rank, class... Order> auto matrix_norm(const Array<T, Rank> &A, KeepDims, Order... order) {
  return Norm<T, Rank>(core::expandDims(core::expandDims(matrix_norm(A, order...).value(), -1), -1));
}

template <class T, int Rank, class Order> auto matrix_norm(const Array<T, Rank> &A, Order order, KeepDims) {
  return Norm<T, Rank>(core::expandDims(core::expandDims(matrix_norm(A, order).value(), -1), -1));
}
template <class T, int Rank> auto matrix_norm(const Array<T, Rank> &A, KeepDims) {
  return matrix_norm(A, fro, keepdims);
}

/// The condition number in the 2-norm; infinite for a singular matrix.
template <class T, int Rank> auto cond(const Array<T, Rank> &A) {
  return core::RealPerMatrix<T, Rank, 0>(core::conditionNumber(A.value()));
}

// NumPy's `norm(x, ord, axis, keepdims)`.
template <class T> auto norm(const Sparse<T> &A) { return vector_norm(Vector<T>(A.value().entries)); }
template <class T, std::same_as<KeepDims>... Keep> auto norm(const Sparse<T> &A, double order, int axis, Keep...) {
  const core::Value norms = core::vectorNorm(A.value(), axis, order);
  return Norm<T, 1 + sizeof...(Keep)>(sizeof...(Keep) > 0 ? core::expandDims(norms, axis) : norms);
}
template <class T, int Rank> auto norm(const Array<T, Rank> &x) { return vector_norm(x); }
template <class T, int Rank, class Order> auto norm(const Array<T, Rank> &x, Order order) {
  static_assert(Rank == 1 || Rank == 2, "sdlc: rank mismatch: without an axis, norm takes a vector or a matrix");
  if constexpr (Rank == 1)
    return vector_norm(x, ord(order));
  else
    return matrix_norm(x, order);
}
template <class T, int Rank, std::same_as<KeepDims>... Keep>
auto norm(const Array<T, Rank> &x, double order, int axis, Keep... keep) {
  return vector_norm(x, axis, keep..., ord(order));
}

} // namespace linalg

using linalg::cross;

} // namespace sdlc
