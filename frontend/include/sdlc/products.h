#pragma once

#include "sdlc/axes.h"

namespace sdlc {

template <class T, int M, class U, int N> auto matmul(const Array<T, M> &a, const Array<U, N> &b) {
  static_assert(M > 0 && N > 0, "sdlc: rank mismatch: matmul does not take scalars; multiply with *");
  constexpr int rank = core::largest({M, N, 2}) - (M == 1) - (N == 1);
  return Array<core::Promoted<T, U>, rank>(core::matmul(a.value(), b.value()));
}

/// `matmul`, as in NumPy. But two scalars, or two arrays of one rank above 2, give `sum(a * b)` as vectors do.
template <class T, int M, class U, int N> auto dot(const Array<T, M> &a, const Array<U, N> &b) {
  static_assert(M == N || (M > 0 && N > 0 && (M == 1 || N <= 2)),
                "sdlc: rank mismatch: dot does not take these ranks; use *, matmul, tensordot or einsum");
  if constexpr (M == N && M != 2)
    return Scalar<core::Promoted<T, U>>(core::inner(a.value(), b.value()));
  else
    return matmul(a, b);
}

/// `sum(conj(a) * b)` over all axes.
template <class T, class U, int Rank> auto vdot(const core::Yielding<T, Rank> &a, const core::Yielding<U, Rank> &b) {
  return Scalar<core::Promoted<T, U>>(core::inner(core::conj(a.array().value()), b.array().value()));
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

template <class T, int M, class U, int N> auto tensordot(const Array<T, M> &, const Array<U, N> &, int) {
  static_assert(core::kNever<T>, "sdlc: a rank must be known while compiling, so write tensordot<1>(a, b)");
}

template <class T, class U> auto outer(const Vector<T> &a, const Vector<U> &b) { return tensordot<0>(a, b); }

template <class T, class U, int Rank> auto kron(const core::Yielding<T, Rank> &a, const core::Yielding<U, Rank> &b) {
  return Array<core::Promoted<T, U>, Rank>(core::kron(a.array().value(), b.array().value()));
}

template <class T, class U>
auto convolve(const core::Yielding<T, 1> &a, const core::Yielding<U, 1> &b, const std::string &mode = "full") {
  return Vector<core::Promoted<T, U>>(core::convolve(a.array().value(), b.array().value(), mode));
}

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

/// Whether the length of these subscripts gives the rank of the result.
constexpr bool isPlainEinsum(const char *subscripts) {
  bool hasArrow = false;
  for (; *subscripts != 0 && *subscripts != ' ' && *subscripts != '.'; ++subscripts)
    hasArrow |= *subscripts == '>';
  return hasArrow && *subscripts == 0;
}

} // namespace core

/// `einsum<"...ij,...j">(A, x)` takes any subscripts that NumPy does.
template <core::EinsumSubscripts subscripts, ArrayLike... X> auto einsum(const X &...operands) {
  return Array<result_type<X...>, subscripts.resultRank({rank_of<X>...})>(
      core::einsum(subscripts.text, {operands.value()...}));
}

#define SDLC_EINSUM_FORM                                                                                               \
  "einsum(\"...\", a, b) needs an arrow and no spaces or dots, so that its rank is known while compiling; for other "  \
  "forms, write einsum<\"...\">(a, b)"

template <size_t N, ArrayLike... X>
auto einsum(const char (&subscripts)[N], const X &...operands)
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wgcc-compat"
    __attribute__((diagnose_if(!core::isPlainEinsum(subscripts), "sdlc: " SDLC_EINSUM_FORM, "error")))
#pragma clang diagnostic pop
#endif
{
  if (!core::isPlainEinsum(subscripts))
    core::fail(SDLC_EINSUM_FORM);
  constexpr int rank = static_cast<int>(N) - 2 - ((rank_of<X> + 1) + ...);
  return Array<result_type<X...>, core::largest({rank})>(core::einsum(subscripts, {operands.value()...}));
}
#undef SDLC_EINSUM_FORM

} // namespace sdlc
