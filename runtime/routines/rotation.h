// It needs no C++ library, so that device code can include it.
#pragma once

#include "runtime/routines/phases.h"

#include <stdint.h> // NOLINT(modernize-deprecated-headers)

namespace sdlc::rt {

/// Jacobi's rotation, which makes the Hermitian matrix [first, off; conj(off), second] diagonal.
template <class T> struct Rotation {
  using Real = RealOf<T>;
  Rotation() = default;
  Rotation(Real first, Real second, T off) {
    const Real size = modulus(off), ratio = (second / 2 - first / 2) / size;
    const Real tangent =
        __builtin_elementwise_copysign(1 / (modulus(ratio) + __builtin_elementwise_sqrt(ratio * ratio + 1)), ratio);
    cosine = 1 / __builtin_elementwise_sqrt(tangent * tangent + 1);
    sine = off / size * (tangent * cosine);
    shift = tangent * size;
  }

  /// Rotates the elements that one row has in the two columns.
  void apply(T &first, T &second) const {
    const T x = first, y = second;
    first = cosine * x - conjugate(sine) * y;
    second = sine * x + cosine * y;
  }

  /// Rotates columns p and q of a column-major matrix.
  void apply(T *matrix, int64_t rows, int64_t p, int64_t q) const {
#pragma clang loop vectorize(disable)
    for (int64_t i = 0; i < rows; ++i)
      apply(matrix[p * rows + i], matrix[q * rows + i]);
  }

  T sine = 0;
  Real cosine = 1, shift = 0; ///< The first diagonal element loses `shift`, and the second gains it.
};

} // namespace sdlc::rt
