#pragma once

#include "runtime/routines/strided.h"

namespace sdlc::rt {

/// C = A B, or C += A B with `accumulate`, on the calling thread alone, for `float` and `double`. C overlaps neither A
/// nor B.
template <class T> void gemm(const Strided<T> &a, const Strided<T> &b, const Strided<T> &c, bool accumulate);

} // namespace sdlc::rt
