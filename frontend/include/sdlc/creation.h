#pragma once

#include "sdlc/axes.h"

#include <limits>
#include <numbers>
#include <tuple>

namespace sdlc {
namespace core {

/// `Given` if the user names a type, and otherwise `Default`.
template <class Given, class Default> using TypeOr = std::conditional_t<std::is_void_v<Given>, Default, Given>;

/// A parameter that takes any scalar, and converts it to `T`.
template <class T> struct ScalarArgument : Scalar<T> {
  template <ScalarLike X> ScalarArgument(const X &x) : Scalar<T>(valueOf(x)) {}
};

template <class T, int Rank, Operand X> auto filled(const X &value, const Values &shape) {
  static_assert(rank_of<X> == 0, "sdlc: rank mismatch: the fill value is a scalar; for an array, use broadcast_to");
  return Array<T, Rank>(full(cast(valueOf(value), dtypeOf<T>), shape));
}

} // namespace core

#define SDLC_CONSTANT_ARRAYS(name, constant)                                                                           \
  template <class T = double, core::Extents... N> auto name(const N &...extents) {                                     \
    return core::filled<T, core::kRankOfShape<N...>>(constant, core::shapeOf(extents...));                             \
  }                                                                                                                    \
  template <class T = double, size_t Rank> auto name(const core::IndexArgument(&extents)[Rank]) {                      \
    return core::filled<T, Rank>(constant, core::shapeOf(extents));                                                    \
  }                                                                                                                    \
  template <class T = void, class U, int Rank> auto name##_like(const Array<U, Rank> &x) {                             \
    return core::filled<core::TypeOr<T, U>, Rank>(constant, x.value().shape());                                        \
  }
SDLC_CONSTANT_ARRAYS(zeros, 0)
SDLC_CONSTANT_ARRAYS(ones, 1)
SDLC_CONSTANT_ARRAYS(empty, 0)
#undef SDLC_CONSTANT_ARRAYS

/// `full(n, value)`, `full({m, n}, value)` or `full(m, n, value)`.
template <class T = void, size_t Rank, Operand X>
auto full(const core::IndexArgument (&extents)[Rank], const X &value) {
  return core::filled<core::TypeOr<T, result_type<X>>, Rank>(value, core::shapeOf(extents));
}
template <class T = void, core::Extents N, Operand X> auto full(const N &extents, const X &value) {
  return core::filled<core::TypeOr<T, result_type<X>>, core::kRankOfShape<N>>(value, core::shapeOf(extents));
}
template <class T = void, core::Extents N, Operand... Rest>
  requires(sizeof...(Rest) > 0)
auto full(const N &extents, core::IndexArgument next, const Rest &...rest) {
  auto longer = [&](const auto &...known) {
    return std::array<Index, sizeof...(known) + 1>{known..., Index(next.value)};
  };
  if constexpr (core::kIsShape<N>)
    return full<T>(std::apply(longer, extents), rest...);
  else
    return full<T>(longer(Index(core::indexOf(extents))), rest...);
}
template <class T = void, class U, int Rank, Operand X> auto full_like(const Array<U, Rank> &x, const X &value) {
  return core::filled<core::TypeOr<T, U>, Rank>(value, x.value().shape());
}

template <class T = double>
Matrix<T> eye(core::IndexArgument rows, core::IndexArgument columns, core::IndexArgument k = 0) {
  core::Values shape = core::shapeOf<2>({rows, columns});
  return Matrix<T>(core::eye(core::dtypeOf<T>, shape[0], shape[1], k.value));
}
template <class T = double> Matrix<T> eye(core::IndexArgument n) { return eye<T>(n, n); }

template <class T = void, Operand A, Operand B, Operand C = int>
auto arange(const A &start, const B &stop, const C &step = 1) {
  static_assert(array_of<A, B, C>::rank == 0, "sdlc: rank mismatch: arange takes scalars");
  using Result = Vector<core::TypeOr<T, result_type<A, B, C>>>;
  return Result(core::arange(Result::dtype, core::valueOf(start), core::valueOf(stop), core::valueOf(step)));
}
template <class T = void, Operand B> auto arange(const B &stop) { return arange<T>(0, stop); }

template <class T = void, Operand A, Operand B>
auto linspace(const A &start, const B &stop, core::IndexArgument count, bool endpoint = true) {
  static_assert(array_of<A, B>::rank == 0, "sdlc: rank mismatch: linspace takes scalars");
  using Result = Vector<core::TypeOr<T, core::FloatingOf<result_type<A, B>>>>;
  return Result(core::linspace(Result::dtype, core::valueOf(start), core::valueOf(stop),
                               core::checkedExtent(count.value), endpoint));
}

/// A scalar from a number, a vector from `{1.0, 2.0}` or a std::vector, and a matrix from `{{1, 2}, {3, 4}}`.
template <class T = void, Operand X> auto asarray(const X &x) {
  return Array<core::TypeOr<T, result_type<X>>, rank_of<X>>(core::valueOf(x));
}
template <class T = void, Operand X> auto asarray(const std::vector<X> &elements) {
  using Result = Array<core::TypeOr<T, result_type<X>>, rank_of<X> + 1>;
  core::Values values;
  for (const X &element : elements)
    values.push_back(core::cast(core::valueOf(element), Result::dtype));
  return values.empty() ? Result() : Result(core::stack(values, 0));
}
template <class T = void, Operand X, size_t N> auto asarray(const X (&elements)[N]) {
  return asarray<T>(std::vector<X>(elements, elements + N));
}
template <class T = void, class U, int Rank> auto asarray(std::initializer_list<Array<U, Rank>> elements) {
  return asarray<T>(std::vector(elements));
}
/// A list that mixes types needs `T`.
template <core::Number T, size_t N> auto asarray(const core::ScalarArgument<std::type_identity_t<T>> (&elements)[N]) {
  return asarray(std::vector<Scalar<T>>(elements, elements + N));
}

namespace core {
template <class T, class Rows> auto fromRows(const Rows &rows) {
  std::vector<decltype(asarray<T>(*std::begin(rows)))> vectors;
  for (const auto &row : rows)
    vectors.push_back(asarray<T>(row));
  return asarray(vectors);
}
} // namespace core

template <class T = void, Operand X, size_t M, size_t N> auto asarray(const X (&rows)[M][N]) {
  return core::fromRows<T>(rows);
}
template <class T = void, class U, int Rank>
auto asarray(std::initializer_list<std::initializer_list<Array<U, Rank>>> rows) {
  return core::fromRows<T>(rows);
}
template <core::Number T, size_t M, size_t N>
auto asarray(const core::ScalarArgument<std::type_identity_t<T>> (&rows)[M][N]) {
  return core::fromRows<T>(rows);
}
template <class T = void, Operand X> auto asarray(const std::vector<std::vector<X>> &rows) {
  return core::fromRows<T>(rows);
}

#define SDLC_TRIANGLE(name)                                                                                            \
  template <class T, int Rank> auto name(const Array<T, Rank> &x, core::IndexArgument k = 0) {                         \
    static_assert(Rank >= 2, "sdlc: rank mismatch: " #name " takes a matrix or a stack of matrices");                  \
    return Array<T, Rank>(core::name(x.value(), k.value));                                                             \
  }
SDLC_TRIANGLE(tril)
SDLC_TRIANGLE(triu)
#undef SDLC_TRIANGLE

/// `meshgrid(x, y)`, or `meshgrid("ij", x, y)` for matrix order.
template <class... T> auto meshgrid(const std::string &indexing, const Vector<T> &...vectors) {
  core::Values grids = core::meshgrid({vectors.value()...}, indexing);
  auto nextGrid = [&, k = 0]() mutable { return grids[k++]; };
  return std::tuple<Array<T, sizeof...(T)>...>{Array<T, sizeof...(T)>(nextGrid())...};
}
template <class... T> auto meshgrid(const Vector<T> &...vectors) { return meshgrid("xy", vectors...); }

using std::numbers::pi;
inline constexpr double inf = std::numeric_limits<double>::infinity();

} // namespace sdlc
