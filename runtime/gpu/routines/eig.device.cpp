// Eigenvalues and eigenvectors of general matrices, by Francis's double-shift QR algorithm in complex arithmetic. A
// real matrix stays exactly real until a block of order 2 splits off, so its eigenvalues are real or come in exact
// pairs.

#include "runtime/gpu/routines/reflectors.h"

namespace sdlc::rt::gpu {
namespace {

/// Similarities that make H upper triangular, with A Z = Z H. Z has no rows if it is not wanted. All threads follow the
/// scalar logic for themselves, so a barrier comes between their reads and any write.
class Schur {
public:
  /// `spare` has room for three numbers.
  SDLC_INLINE Schur(const Crew &crew, ColumnMajor<Complex> h, ColumnMajor<Complex> z, Complex *spare, bool real)
      : crew(crew), h(h), z(z), spare(spare), n(h.rows), last(n - 1), real(real) {}

  SDLC_INLINE bool triangularize() {
    isolate();
    balance();
    crew.sync();
    for (int64_t k = 1; k < last; ++k)
      transform(&h(k, k - 1), k, last + 1 - k, last);
    constexpr int kMostSweeps = 300;
    for (int sweeps = 0; last > 0 && sweeps < kMostSweeps;) {
      int64_t first = last;
      while (first > 0 && !isNegligible(first, sweeps))
        --first;
      const int64_t order = last + 1 - first;
      Start start{};
      if (order > 1)
        start = order == 2 ? splitPair() : startSweep(first, ++sweeps);
      crew.sync();
      if (crew.leads()) {
        if (first > 0)
          h(first, first - 1) = 0;
        spare[0] = start.x, spare[1] = start.y, spare[2] = start.z;
      }
      for (int64_t k = first; k < last; ++k)
        transform(k == first ? spare : &h(k, k - 1), k, lesser<int64_t>(3, last + 1 - k), lesser(k + 3, last));
      if (order == 2 && crew.leads())
        h(first, first) = start.z, h(last, last) = start.other, h(last, first) = 0;
      crew.sync();
      if (order <= 2)
        last = first - 1, sweeps = 0;
    }
    return last <= 0;
  }

private:
  /// The vector whose reflector starts a sweep. For a block of order 2 it has two elements, and the eigenvalues follow.
  struct Start {
    Complex x, y, z, other;
  };

  SDLC_INLINE static void swap(Complex &a, Complex &b) {
    const Complex kept = a;
    a = b, b = kept;
  }

  /// Moves each row that has no other element than its diagonal to the end, where that is an exact eigenvalue.
  SDLC_INLINE void isolate() {
    for (; last > 0; --last) {
      crew.forEach(last + 1, [&](int64_t i) {
        int64_t j = 0;
        while (j <= last && (j == i || h(i, j) == 0))
          ++j;
        if (j > last)
          atomicMax(&crew.status().found, static_cast<int32_t>(i + 1));
      });
      crew.sync();
      const int64_t row = crew.status().found - 1;
      if (row < 0)
        return;
      crew.forEach(n + z.rows,
                   [&](int64_t i) { i < n ? swap(h(i, row), h(i, last)) : swap(z(i - n, row), z(i - n, last)); });
      crew.sync();
      crew.forEach(n, [&](int64_t j) { swap(h(row, j), h(last, j)); });
      if (crew.leads())
        crew.status().found = 0;
      crew.sync();
    }
  }

  /// Parlett and Reinsch: powers of two bring each row's norm near its column's, which keeps small eigenvalues
  /// accurate.
  SDLC_INLINE void balance() const {
    const Group group = Group::forLength(n);
    for (bool changed = true; changed;) {
      changed = false;
      for (int64_t k = 0; k <= last; ++k) {
        double column = 0, row = 0;
        group.forEach(0, last + 1, [&](int64_t i) { column += sizeOf(h(i, k)), row += sizeOf(h(k, i)); });
        column = group.sum(column), row = group.sum(row);
        const double factor = Scale(wordOf(sqrt(row) / sqrt(column))).up;
        if (lesser(row, column) < kTiny || column * factor + row / factor >= 0.95 * (column + row))
          continue;
        changed = true;
        crew.sync();
        crew.forEach(n, [&](int64_t i) {
          if (i != k)
            h(i, k) = h(i, k) * factor, h(k, i) = h(k, i) / factor;
          if (i < z.rows)
            z(i, k) = z(i, k) * factor;
        });
        crew.sync();
      }
    }
  }

  /// Applies the reflector that clears all but the first of `length` numbers at `x` to rows and columns from `first`
  /// on. But for `x`, those rows are zero before that column, and those columns are zero below the row `bottom`.
  SDLC_INLINE void transform(Complex *x, int64_t first, int64_t length, int64_t bottom) const {
    if (crew.rank < kLanes)
      makeReflector(Group::forLength(length), x, length, crew.status().tau);
    crew.sync();
    const double tau = crew.status().tau;
    const auto reflect = [&](Complex *line, int64_t stride, bool isRow) {
      const auto v = [&](int64_t i) { return isRow ? conj(x[i]) : x[i]; };
      Complex projection = line[0];
#pragma unroll 1
      for (int64_t i = 1; i < length; ++i)
        projection += conj(v(i)) * line[i * stride];
      line[0] -= projection = projection * tau;
#pragma unroll 1
      for (int64_t i = 1; i < length; ++i)
        line[i * stride] -= v(i) * projection;
    };
    crew.forEach(n - first, [&](int64_t j) { reflect(&h(first, first + j), 1, false); });
    crew.sync();
    crew.forEach(bottom + 1 + z.rows,
                 [&](int64_t i) { reflect(i <= bottom ? &h(i, first) : &z(i - bottom - 1, first), n, true); });
    crew.sync();
    // Nothing reads these before the next barrier.
    crew.forEach(x == spare ? 0 : length - 1, [&](int64_t i) { x[i + 1] = 0; });
  }

  /// Whether the element left of the diagonal in row k is. After many sweeps, it need only be so beside the whole
  /// matrix.
  SDLC_INLINE bool isNegligible(int64_t k, int sweeps) const {
    double beside = sizeOf(h(k, k)) + sizeOf(h(k - 1, k - 1));
    if (beside == 0)
      beside = (k > 1 ? sizeOf(h(k - 1, k - 2)) : 0) + (k < last ? sizeOf(h(k + 1, k)) : 0);
    return sizeOf(h(k, k - 1)) <= kEpsilon * (sweeps > 50 ? beside + 1 : beside) + kTiny;
  }

  /// The first column of (H - s)(H - t), where s and t are the eigenvalues of the last block of order 2. Every tenth
  /// sweep takes others, to break a cycle.
  SDLC_INLINE Start startSweep(int64_t first, int sweeps) const {
    Complex a = h(last - 1, last - 1), b = h(last - 1, last), c = h(last, last - 1), d = h(last, last);
    if (sweeps % 10 == 0) {
      const double size = sizeOf(c) + sizeOf(h(last - 1, last - 2));
      a = d = d + 0.75 * size, b = -0.4375 * size, c = size;
    }
    a = h(first, first) - a;
    const Complex e = h(first, first) - d, below = h(first + 1, first);
    const double scale = 1 / (sizeOf(a) + sizeOf(e) + sizeOf(b) + sizeOf(c) + sizeOf(below));
    return {a * scale * e - b * scale * c + below * scale * h(first, first + 1),
            below * scale * (a + (h(first + 1, first + 1) - d)), below * scale * h(first + 2, first + 1)};
  }

  /// An eigenvector of the last block of order 2, its eigenvalue, and the other one.
  SDLC_INLINE Start splitPair() const {
    const Complex b = h(last - 1, last), c = h(last, last - 1), d = h(last, last),
                  half = (h(last - 1, last - 1) - d) / 2.0;
    const Scale scale(greater(extentOf(half), greater(extentOf(b), extentOf(c))));
    const Complex p = half * scale.down, product = b * scale.down * (c * scale.down),
                  root = squareRoot(p * p + product);
    const Complex far = (conj(p) * root).re < 0 ? p - root : p + root, value = d + far * scale.up;
    const Complex other = real && root.im != 0 ? conj(value) : far == 0 ? d : d - product / far * scale.up;
    return {far * scale.up, c, value, other};
  }

  static constexpr double kTiny = 1e-290;

  const Crew &crew;
  ColumnMajor<Complex> h, z;
  Complex *spare;
  int64_t n, last; ///< The rows after `last` are triangular already.
  bool real;
};

/// Sets row j of `x` to the eigenvector of the triangular H for its j-th eigenvalue.
SDLC_INLINE void substituteBack(ColumnMajor<Complex> h, ColumnMajor<Complex> x, int64_t j) {
  const double leastGap = greater(kEpsilon * sizeOf(h(j, j)), 1e-200);
  x(j, j) = 1;
  for (int64_t i = j - 1; i >= 0; --i) {
    Complex sum = 0;
#pragma unroll 1
    for (int64_t k = i + 1; k <= j; ++k)
      sum += h(i, k) * x(j, k);
    const Complex gap = h(j, j) - h(i, i);
    x(j, i) = sum / (sizeOf(gap) < leastGap ? Complex(leastGap) : gap);
    if (const double size = sizeOf(x(j, i)); size > 1e50)
#pragma unroll 1
      for (int64_t k = i; k <= j; ++k)
        x(j, k) = x(j, k) / size;
  }
}

SDLC_INLINE void eig(Launch launch, EigenJob job) {
  forMatrices(launch, job.batch, [&](const Crew &crew, int64_t number) {
    const int64_t n = job.n, wanted = job.wantsVectors ? n : 0;
    const ColumnMajor<Complex> h = crew.matrixAt<Complex>(job.aAt, n), z = crew.matrixAt<Complex>(job.vAt, wanted);
    const ColumnMajor<Complex> x = crew.matrixAt<Complex>(job.workAt, n);
    auto *values = crew.at<Complex>(job.valuesAt);
    auto *order = crew.at<int64_t>(job.orderAt);
    crew.loadScaled(job.a, h, n, [&](int64_t i, int64_t j) { return get<Complex>(job.a, number, i, j); });
    crew.setIdentity(z, wanted);
    crew.sync();
    if (!Schur(crew, h, z, x.data, !job.a.complex).triangularize() || crew.hasFailed()) {
      crew.forEach(n, [&](int64_t j) { put(job.values, number, j, 0, Complex(kNan)); });
      crew.forEach(wanted, n, [&](int64_t j, int64_t i) { put(job.vectors, number, i, j, Complex(kNan)); });
      return;
    }
    crew.forEach(n, [&](int64_t j) { values[j] = h(j, j); });
    crew.forEach(wanted, [&](int64_t j) { substituteBack(h, x, j); });
    crew.sync();
    crew.forEach(wanted, n, [&](int64_t j, int64_t i) {
      Complex sum = 0;
#pragma unroll 1
      for (int64_t k = 0; k <= j; ++k)
        sum += z(i, k) * x(j, k);
      h(j, i) = !job.a.complex && values[j].im == 0 ? sum.re : sum;
    });
    crew.sort(order, n, [&](int64_t i, int64_t j) {
      return values[i].re < values[j].re || (values[i].re == values[j].re && values[i].im < values[j].im);
    });
    crew.forEach(n, [&](int64_t place) {
      const int64_t j = order[place];
      put(job.values, number, place, 0, values[j] * Scale(crew.status().extent).up);
      Word extent = 0;
#pragma unroll 1
      for (int64_t i = 0; i < wanted; ++i)
        extent = greater(extent, extentOf(h(j, i)));
      const double down = Scale(extent).down;
      double squares = 0;
#pragma unroll 1
      for (int64_t i = 0; i < wanted; ++i)
        squares += squared(h(j, i) * down);
#pragma unroll 1
      for (int64_t i = 0; i < wanted; ++i)
        put(job.vectors, number, i, place, h(j, i) * down / sqrt(squares));
    });
  });
}

} // namespace

SDLC_KERNEL(eig, eig)

} // namespace sdlc::rt::gpu
