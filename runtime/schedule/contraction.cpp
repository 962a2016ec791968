#include "runtime/routines/gemm.h"
#include "runtime/routines/routine.h"
#include "runtime/routines/strided.h"
#include "runtime/schedule/entry_points.h"

namespace sdlc::rt {
namespace {

template <class T>
void contract(Team *team, const Strided<T> &a, const Strided<T> &b, const Strided<T> &c, bool accumulate) {
  constexpr int64_t kProductsPerNanosecond = 8;
  const int64_t m = c.rows, n = c.columns, k = a.columns;
  const int parts = threadsFor(team, (m * n + kProductsPerNanosecond - 1) / kProductsPerNanosecond * k);
  if (parts == 1)
    return gemm(a, b, c, accumulate);
  // Splitting the sums reads each operand once and keeps a Gram matrix's symmetry, but needs a copy of C per thread.
  if (k < parts * std::max(m, n) / (b == a.transposed() ? 4 : 1))
    return forParts(team, parts, std::max(m, n), [&](int, int64_t begin, int64_t end) {
      if (m >= n)
        gemm(a.rowRange(begin, end), b, c.rowRange(begin, end), accumulate);
      else
        gemm(a, b.columnRange(begin, end), c.columnRange(begin, end), accumulate);
    });
  const int64_t pitch = m * n + 32; // Keeps the copies on separate cache lines.
  const Scratch<T> copies((parts - 1) * pitch);
  const auto shareOf = [&](int part) { return part == 0 ? c : rowMajor(copies.data() + (part - 1) * pitch, m, n); };
  forParts(team, parts, k, [&](int part, int64_t begin, int64_t end) {
    gemm(a.columnRange(begin, end), b.rowRange(begin, end), shareOf(part), accumulate && part == 0);
  });
  forRanges(team, m, m * n * parts, [&](int64_t begin, int64_t end) {
    const Strided<T> total = c.rowRange(begin, end);
    for (int part = 1; part < parts; ++part)
      total.forEach(
          [&, share = shareOf(part).rowRange(begin, end)](int64_t i, int64_t j) { total(i, j) += share(i, j); });
  });
}

} // namespace

void sdlc_rt_contract(Team *team, int64_t element, int64_t m, int64_t n, int64_t k, const char *a, int64_t aRowStride,
                      int64_t aColumnStride, const char *b, int64_t bRowStride, int64_t bColumnStride, char *c,
                      int64_t cRowStride, int64_t cColumnStride, int64_t accumulate) {
  const auto run = [&]<class T>(T) {
    const auto elements = [](const char *bytes) { return reinterpret_cast<T *>(const_cast<char *>(bytes)); };
    contract<T>(team, {elements(a), m, k, aRowStride, aColumnStride}, {elements(b), k, n, bRowStride, bColumnStride},
                {elements(c), m, n, cRowStride, cColumnStride}, accumulate != 0);
  };
  static_cast<Element>(element) == Element::Float32 ? run(float{}) : run(double{});
}

} // namespace sdlc::rt
