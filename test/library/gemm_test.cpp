#include "runtime/routines/gemm.h"

#include "runtime/core/team.h"
#include "runtime/core/view.h"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

namespace sdlc::rt {
namespace {

enum class Layout { RowMajor, ColumnMajor, Reversed };

/// Small integers, so that every order of summation gives the same bits.
struct Operand {
  Operand(int64_t rows, int64_t columns, Layout layout) : storage((rows + 3) * (columns + 3)) {
    for (size_t i = 0; i < storage.size(); ++i)
      storage[i] = static_cast<double>((i * 7919 + rows) % 13) - 6;
    if (layout == Layout::ColumnMajor) {
      columnStride = rows + 3;
    } else if (layout == Layout::RowMajor) {
      rowStride = columns + 3;
    } else {
      rowStride = -(columns + 3);
      origin = rows * (columns + 3);
    }
  }
  double &operator()(int64_t i, int64_t j) { return storage[origin + i * rowStride + j * columnStride]; }

  std::vector<double> storage;
  int64_t origin = 0, rowStride = 1, columnStride = 1;
};

void expectProduct(int64_t m, int64_t n, int64_t k, Operand &a, bool gram, Operand &b, Operand &c, bool accumulate) {
  Operand expected = c;
  for (int64_t i = 0; i < m; ++i)
    for (int64_t j = 0; j < n; ++j) {
      expected(i, j) = accumulate ? c(i, j) : 0;
      c(i, j) = accumulate ? c(i, j) : NAN;
      for (int64_t p = 0; p < k; ++p)
        expected(i, j) += a(i, p) * (gram ? a(j, p) : b(p, j));
    }
  sdlc_rt_gemm(static_cast<int64_t>(Element::Float64), m, n, k, &a(0, 0), a.rowStride, a.columnStride,
               gram ? &a(0, 0) : &b(0, 0), gram ? a.columnStride : b.rowStride, gram ? a.rowStride : b.columnStride,
               &c(0, 0), c.rowStride, c.columnStride, accumulate);
  EXPECT_EQ(c.storage, expected.storage) << m << " x " << n << " x " << k;
}

TEST(Gemm, MatchesLoopsForEveryLayoutAndSmallExtent) {
  for (int64_t m : {0, 1, 2, 17})
    for (int64_t n : {0, 1, 5})
      for (int64_t k : {0, 1, 3, 523})
        for (int layouts = 0; layouts < 54; ++layouts) {
          Operand a(m, k, Layout(layouts % 3)), b(k, n, Layout(layouts / 3 % 3)), c(m, n, Layout(layouts / 9 % 3));
          expectProduct(m, n, k, a, false, b, c, layouts >= 27);
        }
}

TEST(Gemm, AddsAGramMatrixToSymmetricAndOtherMatrices) {
  for (int layouts = 0; layouts < 9; ++layouts) {
    Operand a(71, 53, Layout(layouts % 3)), c(71, 71, Layout(layouts / 3));
    for (bool accumulate : {true, false, true})
      expectProduct(71, 71, 53, a, true, a, c, accumulate);
  }
}

TEST(Gemm, RunsOnSeveralThreadsAtOnce) {
  Team(4).run(4, [](int thread) {
    const int64_t n = 150 + thread;
    Operand a(n, n, Layout::RowMajor), b(n, n, Layout::ColumnMajor), c(n, n, Layout::RowMajor);
    for (int repeat = 0; repeat < 5; ++repeat)
      expectProduct(n, n, n, a, false, b, c, true);
  });
}

TEST(Gemm, KeepsLongFloatSumsAccurate) {
  constexpr int64_t k = 1 << 22;
  const std::vector<float> a(2 * k, 0.1F), b(k, 1);
  float c[2];
  sdlc_rt_gemm(static_cast<int64_t>(Element::Float32), 2, 1, k, a.data(), 1, 2, b.data(), 1, 1, c, 1, 1, 0);
  EXPECT_NEAR(c[1], 0.1 * k, 1e-4 * 0.1 * k);
}

} // namespace
} // namespace sdlc::rt
