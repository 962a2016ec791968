#include "runtime/routines/gram_qr.h"

#include "runtime/routines/gemm.h"

#include <cmath>
#include <optional>
#include <utility>
#include <vector>

namespace sdlc::rt {
namespace {

/// With columns of length 1, one factorization leaves errors of epsilon |R^-1|^2 in Q^T Q, which a second one removes,
/// and of epsilon |R^-1| in Q R, which stay. These are the bounds on |R^-1| for one and for two.
constexpr double kOnceGrowth = 4, kTwiceGrowth = 32;
constexpr int64_t kStripRows = 256;

using Square = std::vector<double>;

/// Calls `function(part, begin, end, scratch)` for each strip of rows, with room for a strip and a square.
template <class T, class Function> void forStrips(Team *team, int parts, int64_t rows, int64_t n, Function function) {
  forParts(team, parts, rows, [&](int part, int64_t begin, int64_t end) {
    const Scratch<T> scratch((kStripRows + n) * n);
    for (int64_t top = begin; top < end; top += kStripRows)
      function(part, top, std::min(end, top + kStripRows), scratch.data());
  });
}

Square productOf(Square &a, Square &b, int64_t n) {
  Square c(n * n);
  gemm(rowMajor(a.data(), n, n), rowMajor(b.data(), n, n), rowMajor(c.data(), n, n), false);
  return c;
}

struct Factor {
  Square r, inverse;
  double growth = 0; ///< An estimate of |R^-1| for columns of length 1.
};

/// The 2-norm of diag(lengths) X for an upper triangular X, from below, by the power method.
double scaledNorm(const Square &x, const std::vector<double> &lengths) {
#pragma clang fp reassociate(on)
  const int64_t n = std::ssize(lengths);
  std::vector<double> v(n), next(n);
  double square = 0;
  for (int64_t j = 0; j < n; ++j)
    v[j] = lengths[j] * x[j * n + j]; // A nearly dependent column has a large element here.
  for (int step = 0; step < 5; ++step, v.swap(next)) {
    std::ranges::fill(next, 0);
    double before = 0, after = 0;
    for (int64_t i = 0; i < n; ++i) {
      double row = 0;
      for (int64_t j = i; j < n; ++j)
        row += x[i * n + j] * v[j];
      row *= lengths[i];
      for (int64_t j = i; j < n; ++j)
        next[j] += row * (lengths[i] * x[i * n + j]);
      before += v[i] * v[i];
      after += row * row;
    }
    square = after / before;
  }
  return std::sqrt(square);
}

/// Sums of squares below `least` may have lost terms to underflow.
std::optional<Factor> choleskyOf(Square gram, int64_t n, double least) {
  std::vector<double> lengths(n);
  for (int64_t i = 0; i < n; ++i) {
    if (!std::isfinite(gram[i * n + i]) || gram[i * n + i] < least)
      return std::nullopt;
    lengths[i] = std::sqrt(gram[i * n + i]);
  }
  Factor factor{std::move(gram), Square(n * n)};
  double *const r = factor.r.data(), *const x = factor.inverse.data();
  for (int64_t i = 0; i < n; ++i) {
    double *const row = r + i * n;
    for (int64_t k = 0; k < i; ++k)
      for (int64_t j = i; j < n; ++j)
        row[j] -= r[k * n + i] * r[k * n + j];
    const double pivot = std::sqrt(row[i]);
    if (!(pivot * kTwiceGrowth > lengths[i]))
      return std::nullopt;
    for (int64_t j = 0; j < n; ++j)
      row[j] = j < i ? 0 : row[j] / pivot;
  }
  for (int64_t i = n - 1; i >= 0; --i) {
    x[i * n + i] = 1;
    for (int64_t k = i + 1; k < n; ++k)
      for (int64_t j = k; j < n; ++j)
        x[i * n + j] -= r[i * n + k] * x[k * n + j];
    for (int64_t j = i; j < n; ++j)
      x[i * n + j] /= r[i * n + i];
  }
  factor.growth = scaledNorm(factor.inverse, lengths);
  return factor.growth <= kTwiceGrowth ? std::optional(std::move(factor)) : std::nullopt;
}

} // namespace

template <class T>
bool factorByGram(T *a, T *q, int64_t rows, int64_t n, Team *team, const std::function<void(T *)> &finish,
                  const std::function<void(double *)> &addBlocks) {
  const int parts = threadsFor(team, rows * n * std::max<int64_t>(n, 16) / 8);
  const Strided<T> input = rowMajor(a, rows, n), output = rowMajor(q, rows, n);
  // The factor of A, or of A X. The second is never stored, so that giving up leaves `q` as it was.
  const auto factorOf = [&](T *x) {
    std::vector<Square> sums(parts, Square(n * n + 16));
    forStrips<T>(team, parts, rows, n, [&](int part, int64_t begin, int64_t end, T *scratch) {
      const Strided<T> strip = x == nullptr ? input.rowRange(begin, end) : rowMajor(scratch + n * n, end - begin, n);
      if (x != nullptr)
        gemm(input.rowRange(begin, end), rowMajor(x, n, n), strip, false);
      gemm(strip.transposed(), strip, rowMajor(scratch, n, n), false);
      std::transform(scratch, scratch + n * n, sums[part].begin(), sums[part].begin(), std::plus<>());
    });
    for (int part = 1; part < parts; ++part)
      std::ranges::transform(sums[0], sums[part], sums[0].begin(), std::plus<>());
    sums[0].resize(n * n);
    if (addBlocks)
      addBlocks(sums[0].data());
    constexpr double kEpsilon = std::numeric_limits<T>::epsilon();
    return withWideVectors(
        [&] { return choleskyOf(std::move(sums[0]), n, std::numeric_limits<T>::min() / kEpsilon / kEpsilon); });
  };

  std::optional<Factor> factor = factorOf(nullptr);
  if (!factor)
    return false;
  std::vector<T> first;
  if (factor->growth > kOnceGrowth) {
    first.assign(factor->inverse.begin(), factor->inverse.end());
    Square r = std::move(factor->r);
    factor = factorOf(first.data());
    if (!factor || factor->growth > kOnceGrowth)
      return false;
    factor->r = productOf(factor->r, r, n);
  }
  std::vector<T> square(factor->r.begin(), factor->r.end());
  finish(square.data());
  Square turn(square.begin(), square.end());
  std::ranges::copy(productOf(factor->inverse, turn, n), square.begin());
  forStrips<T>(team, parts, rows, n, [&](int, int64_t begin, int64_t end, T *scratch) {
    Strided<T> strip = input.rowRange(begin, end);
    const Strided<T> spare = rowMajor(scratch, end - begin, n);
    if (!first.empty())
      gemm(std::exchange(strip, spare), rowMajor(first.data(), n, n), spare, false);
    else if (a == q)
      copy(std::exchange(strip, spare), spare);
    gemm(strip, rowMajor(square.data(), n, n), output.rowRange(begin, end), false);
  });
  return true;
}

#define SDLC_INSTANTIATE(T)                                                                                            \
  template bool factorByGram(T *, T *, int64_t, int64_t, Team *, const std::function<void(T *)> &,                     \
                             const std::function<void(double *)> &);
SDLC_INSTANTIATE(float)
SDLC_INSTANTIATE(double)

} // namespace sdlc::rt
