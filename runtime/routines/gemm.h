#pragma once

#include <cstdint>

/// C (m x n) = A (m x k) B (k x n), or C += A B with `accumulate`, on the calling thread alone. `element` is Float32 or
/// Float64 of rt::Element. Strides count elements and may have any value; C overlaps neither A nor B.
extern "C" void sdlc_rt_gemm(int64_t element, int64_t m, int64_t n, int64_t k, const void *a, int64_t aRowStride,
                             int64_t aColumnStride, const void *b, int64_t bRowStride, int64_t bColumnStride, void *c,
                             int64_t cRowStride, int64_t cColumnStride, int64_t accumulate);
