#pragma once

#include "sdlc/axes.h"

namespace sdlc {

template <class T, int M, class U, int N> auto matmul(const Array<T, M> &a, const Array<U, N> &b) {
  static_assert(M > 0 && N > 0, "sdlc: rank mismatch: matmul does not take scalars; multiply with *");
  constexpr int rank = core::largest({M, N, 2}) - (M == 1) - (N == 1);
  return Array<core::Promoted<T, U>, rank>(core::matmul(a.value(), b.value()));
}

/// For equal ranks, `sum(a * b)` over all axes, which conjugates nothing. For an array and a vector, `matmul`.
template <class T, int M, class U, int N> auto dot(const Array<T, M> &a, const Array<U, N> &b) {
  static_assert(M == N || M == 1 || N == 1, "sdlc: rank mismatch: dot takes arrays of one rank, or an array and a "
                                            "vector; use matmul, tensordot or einsum");
  if constexpr (M == N)
    return Scalar<core::Promoted<T, U>>(core::inner(a.value(), b.value()));
  else
    return matmul(a, b);
}

/// `sum(conj(a) * b, axis)`.
template <class T, int M, class U, int N> auto vecdot(const Array<T, M> &a, const Array<U, N> &b, int axis = -1) {
  constexpr int rank = core::reducedRank<core::largest({M, N}), 1>();
  return Array<core::Promoted<T, U>, rank>(core::vecdot(a.value(), b.value(), axis));
}

template <class T, int M, class U, int N, int Count>
auto tensordot(const Array<T, M> &a, const Array<U, N> &b, const int (&axesOfA)[Count], const int (&axesOfB)[Count]) {
  return Array<core::Promoted<T, U>, core::reducedRank<M, Count>() + core::reducedRank<N, Count>()>(
      core::tensordot(a.value(), b.value(), {axesOfA, axesOfA + Count}, {axesOfB, axesOfB + Count}));
}

/// Sums over the last `Count` axes of `a` and the first `Count` of `b`.
template <int Count = 2, class T, int M, class U, int N> auto tensordot(const Array<T, M> &a, const Array<U, N> &b) {
  core::Axes axesOfA = core::allAxes(Count);
  for (int &axis : axesOfA)
    axis -= Count;
  return Array<core::Promoted<T, U>, core::reducedRank<M, Count>() + core::reducedRank<N, Count>()>(
      core::tensordot(a.value(), b.value(), axesOfA, core::allAxes(Count)));
}

template <class T, class U> auto outer(const Vector<T> &a, const Vector<U> &b) { return tensordot<0>(a, b); }

/// Along the last two axes.
template <class T, int Rank> auto trace(const Array<T, Rank> &x, core::IndexArgument offset = 0) {
  return Array<core::SummedOf<T>, core::reducedRank<Rank, 2>()>(
      core::sum(core::diagonal(x.value(), offset.value), {-1}));
}

namespace core {

template <size_t N> struct EinsumSubscripts {
  constexpr EinsumSubscripts(const char (&literal)[N]) { // NOLINT(google-explicit-constructor)
    for (size_t k = 0; k < N; ++k)
      text[k] = literal[k];
  }

  constexpr int resultRank(std::initializer_list<int> ranks) const {
    int uses[256] = {}, letters = 0, dotted = 0, single = 0;
    size_t at = 0;
    auto isLetter = [](char c) { return c >= 'A'; };
    for (int rank : ranks) {
      for (; at + 1 < N && text[at] != ',' && text[at] != '-'; ++at) {
        rank -= isLetter(text[at]);
        uses[static_cast<unsigned char>(text[at])] += isLetter(text[at]);
      }
      dotted = largest({dotted, rank});
      at += text[at] == ',';
    }
    for (int count : uses)
      single += count == 1;
    if (text[at] != '-')
      return dotted + single;
    bool keepsDotted = false;
    for (; at < N; ++at) {
      letters += isLetter(text[at]);
      keepsDotted |= text[at] == '.';
    }
    return letters + (keepsDotted ? dotted : 0);
  }

  char text[N] = {};
};

/// `einsum` for a result whose rank has been read off the length of the subscripts.
Value explicitEinsum(const std::string &subscripts, const Values &operands);

} // namespace core

/// `einsum<"...ij,...j">(A, x)` takes any subscripts that NumPy does.
template <core::EinsumSubscripts subscripts, ArrayLike... X> auto einsum(const X &...operands) {
  return Array<result_type<X...>, subscripts.resultRank({rank_of<X>...})>(
      core::einsum(subscripts.text, {operands.value()...}));
}

/// `einsum("ij,jk->ik", A, B)` needs an arrow and no spaces or dots, because the length gives the result's rank.
template <size_t N, ArrayLike... X> auto einsum(const char (&subscripts)[N], const X &...operands) {
  constexpr int rank = static_cast<int>(N) - 2 - ((rank_of<X> + 1) + ...);
  static_assert(rank >= 0, "sdlc: rank mismatch: einsum needs a letter for each axis, and \"->\" with the output; for "
                           "other forms, write einsum<\"...\">(a, b)");
  return Array<result_type<X...>, core::largest({rank})>(core::explicitEinsum(subscripts, {operands.value()...}));
}

} // namespace sdlc
