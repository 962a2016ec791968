#include "runtime/routines/gemm.h"
#include "runtime/routines/routine.h"
#include "runtime/schedule/entry_points.h"

namespace sdlc::rt {

void sdlc_rt_contract(Team *team, int64_t element, int64_t m, int64_t n, int64_t k, const char *a, int64_t aRowStride,
                      int64_t aColumnStride, const char *b, int64_t bRowStride, int64_t bColumnStride, char *c,
                      int64_t cRowStride, int64_t cColumnStride, int64_t accumulate) {
  constexpr int64_t kProductsPerNanosecond = 32;
  const int64_t bytes = bytesOf(static_cast<Element>(element));
  const bool byRows = m >= n;
  forRanges(team, byRows ? m : n, m * n / kProductsPerNanosecond * k, [&](int64_t begin, int64_t end) {
    const int64_t row = byRows ? begin : 0, column = byRows ? 0 : begin;
    sdlc_rt_gemm(element, byRows ? end - begin : m, byRows ? n : end - begin, k, a + row * aRowStride * bytes,
                 aRowStride, aColumnStride, b + column * bColumnStride * bytes, bRowStride, bColumnStride,
                 c + (row * cRowStride + column * cColumnStride) * bytes, cRowStride, cColumnStride, accumulate);
  });
}

} // namespace sdlc::rt
