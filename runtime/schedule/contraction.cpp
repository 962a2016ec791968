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

/// Sums of more float products than this are made in pieces, which are added in double.
constexpr int64_t kFloatTerms = 8192;

void contractInPieces(Team *team, const Strided<float> &a, const Strided<float> &b, const Strided<double> &c,
                      bool accumulate) {
  const Scratch<float> memory(c.rows * c.columns);
  const Strided<float> piece = rowMajor(memory.data(), c.rows, c.columns);
  for (int64_t begin = 0; begin < a.columns || !accumulate; begin += kFloatTerms, accumulate = true) {
    const int64_t end = std::min(begin + kFloatTerms, a.columns);
    contract(team, a.columnRange(begin, end), b.rowRange(begin, end), piece, false);
    c.forEach([&](int64_t i, int64_t j) { c(i, j) = accumulate ? c(i, j) + piece(i, j) : piece(i, j); });
  }
}

void contractFloats(Team *team, const Strided<float> &a, const Strided<float> &b, const Strided<float> &c,
                    bool accumulate) {
  if (a.columns <= kFloatTerms)
    return contract(team, a, b, c, accumulate);
  const Scratch<double> memory(c.rows * c.columns);
  const Strided<double> sums = rowMajor(memory.data(), c.rows, c.columns);
  contractInPieces(team, a, b, sums, false);
  c.forEach(
      [&](int64_t i, int64_t j) { c(i, j) = static_cast<float>(accumulate ? c(i, j) + sums(i, j) : sums(i, j)); });
}

} // namespace

void sdlc_rt_contract(Team *team, int64_t element, int64_t sumElement, int64_t m, int64_t n, int64_t k, const char *a,
                      int64_t aRowStride, int64_t aColumnStride, const char *b, int64_t bRowStride,
                      int64_t bColumnStride, char *c, int64_t cRowStride, int64_t cColumnStride, int64_t accumulate) {
  const auto run = [&]<class T, class Sum>(
                       void (*function)(Team *, const Strided<T> &, const Strided<T> &, const Strided<Sum> &, bool)) {
    const auto elements = [](const char *bytes) { return reinterpret_cast<T *>(const_cast<char *>(bytes)); };
    function(team, {elements(a), m, k, aRowStride, aColumnStride}, {elements(b), k, n, bRowStride, bColumnStride},
             {reinterpret_cast<Sum *>(c), m, n, cRowStride, cColumnStride}, accumulate != 0);
  };
  if (element != sumElement)
    run(contractInPieces);
  else if (static_cast<Element>(element) == Element::Float32)
    run(contractFloats);
  else
    run(&contract<double>);
}

} // namespace sdlc::rt
