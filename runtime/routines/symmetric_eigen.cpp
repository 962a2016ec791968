// Householder reflections make the matrix tridiagonal, and implicit QR steps with Wilkinson's shift make it diagonal.
// The basis is kept by rows, so that every inner loop runs along memory. All of it is in `double`.

#include "runtime/routines/symmetric_eigen.h"

#include "runtime/routines/routine.h"

#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

namespace sdlc::rt {
namespace {

constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
/// In a matrix whose largest element is near 1, smaller elements count as zero, so no square underflows.
constexpr double kTiny = 1e-60;
constexpr int kLanesAtOnce = 4;
using Lanes = Simd<double, kLanesAtOnce>;

/// A matrix whose rows are padded with zeros to whole vectors.
class Rows {
public:
  explicit Rows(int64_t n) : pitch((n + kLanesAtOnce - 1) / kLanesAtOnce * kLanesAtOnce), elements(n * pitch) {
    std::fill_n(elements.data(), n * pitch, 0.0);
  }
  double *operator[](int64_t i) const { return elements.data() + i * pitch; }

  int64_t pitch;

private:
  Scratch<double> elements;
};

// These run on to the end of the last vector.
double dot(const double *x, const double *y, int64_t count) {
  Lanes sums = 0;
  for (int64_t j = 0; j < count; j += kLanesAtOnce)
    sums += load<kLanesAtOnce>(x + j) * load<kLanesAtOnce>(y + j);
  return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

void addMultiple(double *to, double factor, const double *x, int64_t count) {
  for (int64_t j = 0; j < count; j += kLanesAtOnce)
    store(to + j, load<kLanesAtOnce>(to + j) + factor * load<kLanesAtOnce>(x + j));
}

void rotate(double *x, double *y, double cosine, double sine, int64_t count) {
  for (int64_t j = 0; j < count; j += kLanesAtOnce) {
    const Lanes first = load<kLanesAtOnce>(x + j), second = load<kLanesAtOnce>(y + j);
    store(x + j, cosine * first + sine * second);
    store(y + j, cosine * second - sine * first);
  }
}

struct Tridiagonal {
  std::vector<double> diagonal, beside; ///< beside[i] joins i and i + 1.
};

/// From the last row up. Row i is left holding the v of a reflection I - v v^T of the first i coordinates.
Tridiagonal tridiagonalize(const Rows &a, int64_t n) {
  Tridiagonal t{std::vector<double>(n), std::vector<double>(n)};
  std::vector<double> w(a.pitch);
  for (int64_t i = n - 1; i >= 0; --i) {
    double *const v = a[i];
    t.diagonal[i] = v[i];
    std::fill(v + i, v + a.pitch, 0.0);
    if (i == 0)
      break;
    const double last = std::exchange(v[i - 1], 0), rest = dot(v, v, i);
    t.beside[i - 1] = last;
    if (rest < kTiny * kTiny) {
      std::fill_n(v, i, 0.0);
      continue;
    }
    const double length = std::copysign(std::sqrt(rest + last * last), last);
    t.beside[i - 1] = -length;
    v[i - 1] = last + length;
    const double scale = 1 / std::sqrt(length * v[i - 1]);
    std::transform(v, v + i, v, [=](double x) { return scale * x; });
    std::ranges::fill(w, 0);
    for (int64_t j = 0; j < i; ++j)
      w[j] = dot(a[j], v, i);
    addMultiple(w.data(), -dot(w.data(), v, i) / 2, v, i);
    for (int64_t j = 0; j < i; ++j) {
      addMultiple(a[j], -v[j], w.data(), i);
      addMultiple(a[j], -w[j], v, i);
    }
  }
  return t;
}

/// Rotates the rows of `basis` too, unless `width` is 0.
bool diagonalize(Tridiagonal &t, const Rows &basis, int64_t width) {
  double *const d = t.diagonal.data(), *const e = t.beside.data();
  const auto splits = [&](int64_t i) {
    return std::abs(e[i]) <= kEpsilon / 2 * (std::abs(d[i]) + std::abs(d[i + 1])) + kTiny;
  };
  for (int64_t last = std::ssize(t.diagonal) - 1, budget = 30 * (last + 1); last > 0;) {
    if (splits(last - 1)) {
      --last;
      continue;
    }
    if (--budget < 0)
      return false;
    int64_t first = last - 1;
    while (first > 0 && !splits(first - 1))
      --first;
    const double half = (d[last - 1] - d[last]) / 2, square = e[last - 1] * e[last - 1];
    double x = d[first] - d[last] + square / (half + std::copysign(std::sqrt(half * half + square), half));
    double bulge = e[first];
    for (int64_t i = first; i < last; ++i) {
      const double length = std::sqrt(x * x + bulge * bulge);
      const bool turns = length > kTiny * kTiny;
      const double cosine = turns ? x / length : 1, sine = turns ? bulge / length : 0;
      if (i > first)
        e[i - 1] = turns ? length : x;
      const double mixed = sine * (d[i + 1] - d[i]) + 2 * cosine * e[i];
      d[i] += sine * mixed;
      d[i + 1] -= sine * mixed;
      x = e[i] = cosine * mixed - e[i];
      if (i + 1 < last) {
        bulge = sine * e[i + 1];
        e[i + 1] *= cosine;
      }
      rotate(basis[i], basis[i + 1], cosine, sine, width);
    }
  }
  return true;
}

} // namespace

template <class T> bool diagonalizeSymmetric(T *a, int64_t n, T *values, bool wantsVectors) {
  const Rows matrix(n), basis(n);
  Tridiagonal t;
  double largest = std::numeric_limits<double>::min();
  const bool converged = withWideVectors([&] {
    for (int64_t i = 0; i < n * n; ++i)
      largest = std::max<double>(largest, std::abs(a[i]));
    largest = std::ldexp(1.0, std::ilogb(largest));
    for (int64_t i = 0; i < n; ++i)
      std::transform(a + i * n, a + (i + 1) * n, matrix[i], [=](T x) { return x / largest; });
    t = tridiagonalize(matrix, n);
    for (int64_t i = 0; i < n && wantsVectors; ++i) {
      basis[i][i] = 1;
      for (int64_t j = 0; j < i; ++j)
        addMultiple(basis[j], -dot(basis[j], matrix[i], i), matrix[i], i);
    }
    return diagonalize(t, basis, wantsVectors ? n : 0);
  });
  std::vector<int64_t> order(n);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int64_t i) { return t.diagonal[i]; });
  for (int64_t i = 0; i < n; ++i) {
    values[i] = static_cast<T>(t.diagonal[order[i]] * largest);
    std::copy_n(basis[order[i]], n, a + i * n);
  }
  return converged;
}

template bool diagonalizeSymmetric(float *, int64_t, float *, bool);
template bool diagonalizeSymmetric(double *, int64_t, double *, bool);

} // namespace sdlc::rt
