// Products and factorizations. Results that are unique are compared with the CPU's, and the others are multiplied out.

#include "test/gpu/routines/harness.h"

namespace sdlc::rt::gpu::test {
namespace {

using Complex = std::complex<double>;

/// A batch of matrices, and arrays of the same kind.
struct Kind {
  Element element;
  bool complex;
  int64_t count;

  Array matrices(int64_t m, int64_t n) const { return {element, complex ? Shape{count, m, n, 2} : Shape{count, m, n}}; }
  Array reals(int64_t n) const { return {element, {count, n}}; }
  Array tabulate(int64_t m, int64_t n, const std::function<Complex(int64_t, int64_t)> &value) const {
    Array result = matrices(m, n);
    for (int64_t e = 0; e < count * m * n; ++e) {
      const Complex z = value(e / n % m, e % n);
      result.set(e << complex, z.real());
      if (complex)
        result.set(2 * e + 1, z.imag());
    }
    return result;
  }
  Array random(int64_t m, int64_t n, double diagonal = 0, double scale = 1) const {
    return tabulate(
        m, n, [&](int64_t i, int64_t j) { return Complex{uniform() + (i == j ? diagonal : 0), uniform()} * scale; });
  }
  double tolerance() const { return element == Float32 ? 2e-4 : 1e-11; }
  Array flag() const { return int64_t{complex}; }
};

Complex at(const Array &a, int64_t z, int64_t i, int64_t j) {
  const int64_t e = (z * a.shape[1] + i) * a.shape[2] + j;
  return a.shape.size() == 4 ? Complex(a[2 * e], a[2 * e + 1]) : a[e];
}

/// Expects that the sum over l < `depth` of `term(z, i, l, j)` is element (i, j) of `expected`.
void expectProduct(const Array &expected, int64_t depth,
                   const std::function<Complex(int64_t, int64_t, int64_t, int64_t)> &term, const char *what) {
  const double tolerance = expected.element == Float32 ? 1e-5 : 1e-12;
  for (int64_t z = 0; z < expected.shape[0]; ++z)
    for (int64_t i = 0; i < expected.shape[1]; ++i)
      for (int64_t j = 0; j < expected.shape[2]; ++j) {
        Complex sum = 0;
        for (int64_t l = 0; l < depth; ++l)
          sum += term(z, i, l, j);
        ASSERT_LT(std::abs(sum - at(expected, z, i, j)), tolerance)
            << describe(what, {expected}) << " at " << i << ", " << j;
      }
}

void expectOrthonormal(const Kind &kind, const Array &q, bool rows = false) {
  const int64_t count = q.shape[rows ? 1 : 2];
  expectProduct(
      kind.tabulate(count, count, std::equal_to()), q.shape[rows ? 2 : 1],
      [&](int64_t z, int64_t i, int64_t l, int64_t j) {
        return rows ? conj(at(q, z, i, l)) * at(q, z, j, l) : conj(at(q, z, l, i)) * at(q, z, l, j);
      },
      "orthonormal vectors");
}

class MatrixRoutines : public Routines {
protected:
  void TearDown() override {
    EXPECT_EQ(libraryCalls() > 0, GetParam() == Setting::Libraries && usesLibraries);
    Routines::TearDown();
  }

  /// Each case is {count, m, n}. The types take turns, and start elsewhere for each setting.
  static void forCases(const std::vector<Shape> &cases,
                       const std::function<void(const Kind &, int64_t, int64_t)> &check) {
    for (auto turn = static_cast<int>(GetParam()); const Shape &extents : cases) {
      check({turn % 4 < 2 ? Float64 : Float32, turn % 2 == 1, extents[0]}, extents[1], extents.back());
      ++turn;
    }
  }

  bool usesLibraries = true;
};
INSTANTIATE_TEST_SUITE_P(, MatrixRoutines, testing::Values(Setting::Usual, Setting::FinestGrain, Setting::Libraries),
                         nameOf);

const std::vector<Shape> kSquares{{0, 3}, {2, 0}, {1, 1}, {1, 2}, {40, 3}, {1, 5}, {2, 8}, {1, 9}, {4, 12}, {1, 17}};
const std::vector<Shape> kRectangles{{0, 3, 2}, {2, 0, 3}, {2, 3, 0},  {1, 1, 1},  {11, 3, 2},  {1, 2, 5},
                                     {1, 6, 6}, {2, 9, 8}, {1, 40, 3}, {1, 5, 33}, {1, 13, 12}, {1, 70, 1}};
const Kind kOne{Float64, false, 1};

std::vector<Shape> with(std::vector<Shape> cases, const std::vector<Shape> &more) {
  cases.insert(cases.end(), more.begin(), more.end());
  return cases;
}

TEST_P(MatrixRoutines, Contract) {
  // Batch, m, n, k.
  const std::vector<Shape> cases{{0, 2, 2, 2},    {1, 0, 2, 2},    {2, 3, 2, 0},    {30, 3, 3, 3},
                                 {1, 1, 1, 900},  {1, 4, 3, 5000}, {2, 17, 20, 9},  {1, 65, 67, 33},
                                 {1, 300, 2, 40}, {1, 5, 270, 7},  {3, 16, 9, 600}, {1, 20, 30, 40}};
  constexpr std::pair<Element, Element> kTypes[] = {
      {Float64, Float64}, {Float32, Float32}, {Float32, Float64}, {Int32, Int32}, {Int64, Int64}};
  for (int64_t turn = 0; const Shape &extents : cases)
    for (int form = 0; form < 4; ++form) {
      const auto [type, summed] = kTypes[turn++ % 5];
      const int64_t batch = extents[0], m = extents[1], n = extents[2], k = extents[3];
      // Offset and strides: row-major with gaps, column-major, backwards, or one matrix for the whole batch.
      const auto layOut = [&](int64_t how, int64_t rows, int64_t columns) {
        const int64_t size = rows * (columns + 1);
        return std::vector<Shape>{
            {1, size, columns + 1, 1}, {0, size, 1, rows}, {size - 1, size, -columns, -1}, {0, 0, columns, 1}}[how];
      };
      const Shape ofA = layOut(form, m, k), ofB = layOut(below(4), k, n),
                  ofC = below(2) == 0 ? Shape{m * n, n, 1} : Shape{m * n, 1, m};
      const auto number = [](int64_t) { return static_cast<double>(below(41) - 20); };
      Arrays inputs{Array(type, {batch * m * (k + 1)}, number), Array(type, {batch * k * (n + 1)}, number)};
      for (const Shape &scalars : {extents, ofA, ofB, ofC})
        inputs.insert(inputs.end(), scalars.begin(), scalars.end());
      Array expected(summed, {batch * m * n});
      for (int64_t e = 0; e < batch * m * n; ++e) {
        const int64_t z = e / n / m, i = e / n % m, j = e % n;
        double sum = 0;
        for (int64_t l = 0; l < k; ++l)
          sum += inputs[0][ofA[0] + z * ofA[1] + i * ofA[2] + l * ofA[3]] *
                 inputs[1][ofB[0] + z * ofB[1] + l * ofB[2] + j * ofB[3]];
        expected.set(z * ofC[0] + i * ofC[1] + j * ofC[2], sum);
      }
      expectNear(onDevice("contract", inputs, {expected})[0], expected, 1e-30, describe("contract", inputs));
    }
  const Array tenths(Float32, {4, 3000}, [](int64_t) { return 0.1; });
  const Array gram(Float64, {16}, [](int64_t) { return 3000 * (double{0.1F} * 0.1F); });
  expectNear(onDevice("contract", {tenths, tenths, 1, 4, 4, 3000, 0, 0, 3000, 1, 0, 0, 1, 3000, 0, 4, 1}, {gram})[0],
             gram, 1e-13, "a long sum of floats");
}

TEST_P(MatrixRoutines, TriangularFactors) {
  forCases(with(kSquares, {{1, 33}, {1, 66}, {7, 47}}), [](const Kind &kind, int64_t n, int64_t) {
    const Array a = kind.random(n, n), dominant = kind.random(n, n, 2.0 * static_cast<double>(n) + 1);
    compare("cholesky", {kind.flag(), dominant}, {a}, kind.tolerance());
    compare("lu", {kind.flag(), a}, {a, {Int64, {kind.count, n}}, {Int32, {kind.count, n}}}, kind.tolerance());
  });
  compare("cholesky", {0, kOne.tabulate(9, 9, [](int64_t i, int64_t j) { return i != j   ? 0
                                                                                : i == 6 ? -1
                                                                                         : 1; })},
          {kOne.matrices(9, 9)});
  const Array singular = kOne.tabulate(9, 9, [](int64_t i, int64_t j) { return i != 2 && j == 8 - i ? 2 : 0; });
  compare("lu", {0, singular}, {singular, {Int64, {1, 9}}, {Int32, {1, 9}}}, 1e-15);
}

TEST_P(MatrixRoutines, TriangularSolves) {
  int64_t flags = 0;
  forCases(with(kRectangles, {{1, 3, 2100}}), [&](const Kind &kind, int64_t n, int64_t width) {
    const Array t = kind.random(n, n, 20, 0.1), b = kind.random(n, width);
    for (int repeat = 0; repeat < 3; ++repeat, ++flags)
      compare("solve_triangular", {kind.flag(), t, b, flags & 1, flags >> 1 & 1, flags >> 2 & 1}, {b},
              kind.tolerance());
  });
}

TEST_P(MatrixRoutines, Qr) {
  forCases(with(kRectangles, {{2, 1100, 2}, {1, 140, 16}}), [](const Kind &kind, int64_t m, int64_t n) {
    const int64_t p = std::min(m, n);
    const Array a = kind.random(m, n);
    const Array r = compare("qr", {kind.flag(), a}, {kind.matrices(m, p), kind.matrices(p, n)}, kind.tolerance())[1];
    expectNear(onDevice("qr", {kind.flag(), a}, {kind.matrices(m, 0), r})[1], r, kind.tolerance(), "R alone");
  });
  forCases({{1, 9, 4}, {2, 3, 0}, {1, 12, 9}, {1, 30, 3}}, [](const Kind &kind, int64_t m, int64_t n) {
    const Array a = kind.tabulate(
        m, n, [](int64_t i, int64_t j) { return j == 1 ? 0 : Complex(0.5, 0.25) * static_cast<double>(i % 3); });
    for (const int64_t columns : {n, m}) {
      const Arrays factors = onDevice("qr", {kind.flag(), a}, {kind.matrices(m, columns), kind.matrices(columns, n)});
      expectOrthonormal(kind, factors[0]);
      expectProduct(
          a, columns,
          [&](int64_t z, int64_t i, int64_t l, int64_t j) { return at(factors[0], z, i, l) * at(factors[1], z, l, j); },
          "Q R");
    }
  });
  for (const double scale : {1e-300, 1e300})
    compare("qr", {0, kOne.random(5, 3, 0, scale)}, {kOne.matrices(5, 3), kOne.matrices(3, 3)}, 1e-13);
}

TEST_P(MatrixRoutines, HermitianEigenvectors) {
  forCases(kSquares, [](const Kind &kind, int64_t n, int64_t) {
    const Array a = kind.random(n, n);
    const Array values = compare("eigh", {kind.flag(), a}, {kind.reals(n), a}, kind.tolerance())[0];
    if (n < 6)
      expectNear(onDevice("eigvalsh", {kind.flag(), a}, {values})[0], values, kind.tolerance(), "eigvalsh");
  });
  const Array ones = kOne.tabulate(7, 7, [](int64_t, int64_t) { return 1; });
  const Arrays factors = onDevice("eigh", {0, ones}, {kOne.reals(7), ones});
  expectOrthonormal(kOne, factors[1]);
  expectProduct(
      ones, 7,
      [&](int64_t, int64_t i, int64_t l, int64_t j) {
        return at(factors[1], 0, i, l) * factors[0][l] * at(factors[1], 0, j, l);
      },
      "V W V^H");
  for (const double scale : {0.0, 1e-300, 1e300, double{NAN}, double{INFINITY}})
    compare("eigvalsh", {0, kOne.random(4, 4, 0, scale)}, {kOne.reals(4)}, 1e-13);
}

TEST_P(MatrixRoutines, SingularVectors) {
  forCases(with(kRectangles, {{1, 1100, 2}}), [](const Kind &kind, int64_t m, int64_t n) {
    const int64_t p = std::min(m, n);
    const Array a = kind.random(m, n);
    const Array values = compare("svd", {kind.flag(), a}, {kind.reals(p), kind.matrices(m, p), kind.matrices(p, n)},
                                 kind.tolerance())[0];
    if (p < 6)
      expectNear(onDevice("svdvals", {kind.flag(), a}, {values})[0], values, kind.tolerance(), "svdvals");
  });
  forCases({{1, 7, 4}, {1, 3, 8}, {2, 0, 3}, {1, 20, 3}}, [](const Kind &kind, int64_t m, int64_t n) {
    const Array a = kind.tabulate(
        m, n, [](int64_t i, int64_t j) { return Complex(0.5, 0.25) * static_cast<double>(i % 3 - j % 2); });
    const Arrays factors =
        onDevice("svd", {kind.flag(), a}, {kind.reals(std::min(m, n)), kind.matrices(m, m), kind.matrices(n, n)});
    expectOrthonormal(kind, factors[1]);
    expectOrthonormal(kind, factors[2], true);
    expectProduct(
        a, std::min(m, n),
        [&](int64_t z, int64_t i, int64_t l, int64_t j) {
          return at(factors[1], z, i, l) * factors[0][l] * at(factors[2], z, l, j);
        },
        "U S V^H");
  });
  for (const double scale : {0.0, 1e-300, 1e300, double{NAN}, double{INFINITY}})
    compare("svdvals", {0, kOne.random(4, 3, 0, scale)}, {kOne.reals(3)}, 1e-13);
}

TEST_P(MatrixRoutines, LeastSquares) {
  const auto check = [](const Kind &kind, const Array &a, const Array &b) {
    const int64_t m = a.shape[1], n = a.shape[2];
    const Array tolerances(kind.element, {kind.count, 1}, [](int64_t) { return 1e-5; });
    compare("lstsq", {kind.flag(), a, b, tolerances},
            {kind.matrices(n, b.shape[2]), kind.reals(std::min(m, n)), {Int64, {kind.count, 1}}}, kind.tolerance());
  };
  int64_t width = 0;
  forCases(with(kRectangles, {{1, 1500, 2}}), [&](const Kind &kind, int64_t m, int64_t n) {
    check(kind, kind.random(m, n, 3), kind.random(m, ++width % 4));
  });
  check(kOne, kOne.tabulate(30, 4, [](int64_t i, int64_t j) { return static_cast<double>(i % 3 + j); }),
        kOne.random(30, 2));
  for (const int64_t m : {4, 40})
    check(kOne, kOne.random(m, 3), kOne.tabulate(m, 1, [&](int64_t i, int64_t) { return i == m - 1 ? INFINITY : 1; }));
}

TEST_P(MatrixRoutines, GeneralEigenvectors) {
  usesLibraries = false;
  const auto check = [](const Kind &kind, const Array &a, bool vectors, double tolerance) {
    const int64_t n = a.shape[1];
    Arrays outputs{{kind.element, {kind.count, n, 2}}};
    if (vectors)
      outputs.push_back({kind.element, {kind.count, n, n, 2}});
    compare(vectors ? "eig" : "eigvals", {kind.flag(), a}, outputs, tolerance);
  };
  forCases(kSquares,
           [&](const Kind &kind, int64_t n, int64_t) { check(kind, kind.random(n, n), true, kind.tolerance()); });
  if (GetParam() != Setting::Usual)
    return;
  check(kOne, kOne.random(40, 40), false, 1e-11);
  check(kOne, kOne.tabulate(5, 5, [](int64_t i, int64_t j) { return i == (j + 1) % 5; }), true, 1e-13);
  check(kOne, kOne.tabulate(6, 6, [](int64_t i, int64_t j) { return i == j + 1 || i == j; }), false, 0);
  check(kOne, kOne.tabulate(5, 5, [](int64_t i, int64_t j) { return uniform() * std::pow(1e8, i - j); }), false, 1e-10);
  for (const double scale : {0.0, 1e-300, 1e300, double{NAN}})
    check(kOne, kOne.random(4, 4, 0, scale), true, 1e-13);
}

/// Repeated, graded and defective spectra, on which iterations are slow or cycle.
TEST_P(MatrixRoutines, AwkwardSpectra) {
  usesLibraries = false;
  if (GetParam() != Setting::Usual)
    return;
  using Entry = std::function<double(int, int, int)>;
  const Entry entries[] = {
      [](int, int, int) { return 1; },
      [](int i, int j, int) { return 1.0 / (i + j + 1); },
      [](int i, int j, int) { return __builtin_parity(i & j) ? -0.25 : 0.25; },
      [](int i, int j, int n) { return i + j == n - 1; },
      [](int i, int j, int) { return i == j + 1   ? 1
                                     : j == i + 1 ? -1
                                                  : 0; },
      [](int i, int j, int) { return i == j + 1 ? -1 : j >= i && j <= i + 3; },
      [](int i, int j, int n) { return i == j + 1             ? 1
                                       : i == 0 && j == n - 1 ? 1e-12
                                                              : 0; },
      [](int i, int j, int n) { return j + 1 < i ? 0 : 1 - 1.0 * std::max(i, j) / n; },
      [](int i, int j, int n) { return std::pow((i + 1.0) / n, j); },
      [](int i, int j, int n) { return uniform() * std::pow(10, -12.0 * (i + j) / n); },
      [](int i, int j, int) { return (i % 2 == 0 ? 1 : -1) * (j / 2 % 2 + 1); },
      [](int i, int j, int) { return i / 2 == j / 2 ? i - j : j == i + 2; },
  };
  for (const int n : {4, 16})
    for (const Entry &entry : entries) {
      SCOPED_TRACE(&entry - entries);
      const Array a = kOne.tabulate(n, n, [&](int i, int j) { return entry(i, j, n); });
      const Array values = compare("svdvals", {0, a}, {kOne.reals(n)}, 1e-14)[0];
      compare("eigvalsh", {0, a}, {values}, 1e-14);
      const Arrays pairs = onDevice("eig", {0, a}, {{Float64, {1, n, 2}}, {Float64, {1, n, n, 2}}});
      expectProduct(
          kOne.matrices(n, n), n + 1,
          [&](int64_t, int64_t i, int64_t l, int64_t j) {
            return l < n ? at(a, 0, i, l) * at(pairs[1], 0, l, j)
                         : -at(pairs[1], 0, i, j) * Complex(pairs[0][2 * j], pairs[0][2 * j + 1]);
          },
          "A V - V W");
    }
}

} // namespace
} // namespace sdlc::rt::gpu::test
