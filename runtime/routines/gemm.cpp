#include "runtime/routines/gemm.h"

#include "runtime/routines/multiply.h"
#include "runtime/routines/routine.h"

namespace sdlc::rt {
namespace {

/// A `float` sum of more terms is added up in `double`, this many terms at a time.
constexpr int64_t kLongSum = 16384;
/// Below this depth and order, mirroring a triangle costs more than computing half the products saves.
constexpr int64_t kSymmetricDepth = 64, kSymmetricOrder = 40;

template <class T> bool isSymmetric(const Strided<T> &c) {
  constexpr int64_t kSide = 16;
  bool symmetric = true;
  for (int64_t top = 0; top < c.rows; top += kSide)
    for (int64_t j = top; j < c.rows; ++j)
      for (int64_t i = top; i < std::min(j, top + kSide); ++i)
        symmetric &= c(i, j) == c(j, i);
  return symmetric;
}

template <class T>
void multiplyOrMirror(const Strided<T> &a, const Strided<T> &b, const Strided<T> &c, bool accumulate) {
  const Update update = accumulate ? Update::Add : Update::Assign;
  if (a.columns < kSymmetricDepth || c.rows < kSymmetricOrder || b != a.transposed() || (accumulate && !isSymmetric(c)))
    return multiply(update, a, b, c);
  multiply(update, a, b, c, 0);
  mirrorUpperTriangle(c);
}

void multiplyWithLongSums(const Strided<float> &a, const Strided<float> &b, const Strided<float> &c, bool accumulate) {
  const Scratch<double> totals(c.rows * c.columns);
  const Strided<double> total = rowMajor(totals.data(), c.rows, c.columns);
  c.forEach([&](int64_t i, int64_t j) { total(i, j) = accumulate ? c(i, j) : 0; });
  for (int64_t p = 0; p < a.columns; p += kLongSum) {
    multiplyOrMirror(a.columnRange(p, p + kLongSum), b.rowRange(p, p + kLongSum), c, false);
    c.forEach([&](int64_t i, int64_t j) { total(i, j) += c(i, j); });
  }
  c.forEach([&](int64_t i, int64_t j) { c(i, j) = static_cast<float>(total(i, j)); });
}

template <class T> void gemm(const Strided<T> &a, const Strided<T> &b, const Strided<T> &c, bool accumulate) {
  if constexpr (std::is_same_v<T, float>)
    if (a.columns > kLongSum)
      return multiplyWithLongSums(a, b, c, accumulate);
  multiplyOrMirror(a, b, c, accumulate);
}

} // namespace
} // namespace sdlc::rt

extern "C" void sdlc_rt_gemm(int64_t element, int64_t m, int64_t n, int64_t k, const void *a, int64_t aRowStride,
                             int64_t aColumnStride, const void *b, int64_t bRowStride, int64_t bColumnStride, void *c,
                             int64_t cRowStride, int64_t cColumnStride, int64_t accumulate) {
  using namespace sdlc::rt;
  const auto run = [&]<class T>(T *result) {
    gemm<T>({static_cast<T *>(const_cast<void *>(a)), m, k, aRowStride, aColumnStride},
            {static_cast<T *>(const_cast<void *>(b)), k, n, bRowStride, bColumnStride},
            {result, m, n, cRowStride, cColumnStride}, accumulate != 0);
  };
  if (static_cast<Element>(element) == Element::Float32)
    run(static_cast<float *>(c));
  else
    run(static_cast<double *>(c));
}
