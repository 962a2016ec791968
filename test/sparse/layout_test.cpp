#include "runtime/sparse/storage.h"
#include "runtime/sparse/survey.h"
#include "test/sparse/matrices.h"

#include <gtest/gtest.h>

#include <cstring>

namespace sdlc::rt::sparse::test {
namespace {

using enum Storage;

template <class T> class Layouts : public testing::Test {
protected:
  static constexpr bool kIsDouble = sizeof(T) == 8;
  static constexpr T kNaN = std::numeric_limits<T>::quiet_NaN();
  using Values = std::vector<T>;

  static bool uses(const Layout &layout, Storage storage) { return layout.storage[static_cast<size_t>(storage)]; }

  std::unique_ptr<Layout> inspected(const TestMatrix<T> &matrix, InspectionRequest request = {false, true, 1000}) {
    return std::unique_ptr<Layout>(static_cast<Layout *>(inspect(matrix.csr(), request, team).release()));
  }

  /// Checks the whole contract, on each instruction set, and that the layout uses the `expected` kinds of storage.
  void check(const TestMatrix<T> &matrix, const std::unique_ptr<Layout> &layout, std::vector<Storage> expected = {},
             bool transposed = false) {
    ASSERT_NE(layout, nullptr);
    for (const Storage storage : expected)
      EXPECT_TRUE(uses(*layout, storage)) << "storage " << static_cast<int>(storage) << " in " << layout->storage;
    const int64_t rows = transposed ? matrix.columns : matrix.rows;
    Values x(transposed ? matrix.rows : matrix.columns);
    for (const InstructionSet set : {InstructionSet::Baseline, hostInstructionSet()}) {
      layout->instructions = set;
      std::ranges::generate(x, [&] { return static_cast<T>(below(random, 2001) - 1000) / 999; });
      for (const T special : {T{0}, std::numeric_limits<T>::infinity(), kNaN}) {
        for (int count = 0; count < 3 && !x.empty(); ++count)
          x[count == 0 ? 0 : below(random, std::ssize(x))] = special;
        Values y(rows, 123);
        Carry carry;
        layout->multiply(x.data(), y.data(), 0, rows, carry);
        compareWithCsr(matrix, layout->order, transposed, x, y);
        checkPieces(*layout, x, y);
      }
    }
  }

  static void compareWithCsr(const TestMatrix<T> &matrix, const int32_t *order, bool transposed, const Values &x,
                             const Values &y) {
    const auto original = [&](size_t index) { return order != nullptr ? order[index] : index; };
    Values userX(x.size(), kNaN);
    for (size_t index = 0; index < x.size(); ++index)
      userX[original(index)] = x[index];
    std::vector<long double> sums(y.size());
    std::vector<long double> sizes(y.size());
    for (int64_t row = 0; row < matrix.rows; ++row) {
      for (int64_t entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
        const int64_t column = matrix.indices[entry];
        const double term = double{matrix.values[entry]} * userX[transposed ? row : column];
        sums[transposed ? column : row] += term;
        sizes[transposed ? column : row] += std::abs(term);
      }
    }
    for (size_t index = 0; index < y.size(); ++index) {
      const auto sum = static_cast<double>(sums[original(index)]);
      const auto tolerance = static_cast<double>(16 * std::numeric_limits<T>::epsilon() * sizes[original(index)]);
      const bool agrees = std::isfinite(sum) ? std::abs(y[index] - sum) <= tolerance
                                             : y[index] == sum || (std::isnan(sum) && std::isnan(y[index]));
      ASSERT_TRUE(agrees) << "row " << index << " is " << y[index] << " and should be " << sum;
    }
  }

  /// Any division into parts and tiles gives the same results, given only the x within reach of each tile.
  void checkPieces(const Layout &layout, const Values &x, const Values &whole) {
    const int64_t rows = std::ssize(whole);
    const auto parts = static_cast<int>(1 + below(random, 5));
    std::vector<int64_t> bounds(parts + 1);
    layout.split(parts, bounds.data());
    ASSERT_TRUE(bounds[0] == 0 && bounds[parts] == rows && std::ranges::is_sorted(bounds));
    Carry carry;
    for (int part = parts - 1; part >= 0; --part) {
      ASSERT_TRUE(bounds[part] % SparseLayout::kRowAlignment == 0 || bounds[part] == rows);
      Values y(rows, 123);
      Values visible(x.size(), kNaN);
      for (int64_t begin = bounds[part], end = 0; begin < bounds[part + 1]; begin = end) {
        end = std::min(bounds[part + 1], begin + SparseLayout::kRowAlignment * (1 + below(random, 20 + rows / 100)));
        for (int64_t at = std::max<int64_t>(begin - layout.reach, 0); at < std::min(end + layout.reach, std::ssize(x));
             ++at)
          visible[at] = x[at];
        layout.multiply(visible.data(), y.data(), begin, end, carry);
        ASSERT_TRUE(end == rows || y[end] == 123);
      }
      for (int64_t row = 0; row < rows; ++row) {
        const T expected = row >= bounds[part] && row < bounds[part + 1] ? whole[row] : 123;
        ASSERT_TRUE(y[row] == expected || (std::isnan(expected) && std::isnan(y[row]))) << "row " << row;
      }
    }
  }

  Random random{7};
  Team team{2};
};

using Types = testing::Types<float, double>;
TYPED_TEST_SUITE(Layouts, Types);

const std::vector<int64_t> kStencil{-400, -20, -1, 0, 1, 20, 400};

TYPED_TEST(Layouts, DiagonalsUseTheSmallestExactEncoding) {
  const Pattern pattern = banded(3001, kStencil);
  const auto constant = [](int64_t row, int64_t column) { return row == column ? 6.1 : -0.7; };
  const std::vector<std::pair<ValueAt, std::vector<Storage>>> cases{
      {symmetric, {FullDiagonal, MirroredDiagonal}},
      {unsymmetric, {FullDiagonal}},
      {constant, {UniformDiagonal, MirroredDiagonal}},
      {smallInteger, {this->kIsDouble ? NarrowDiagonal : FullDiagonal}}};
  for (const auto &[valueAt, storage] : cases) {
    const TestMatrix<TypeParam> matrix(pattern, valueAt);
    this->check(matrix, this->inspected(matrix), storage);
  }
}

TYPED_TEST(Layouts, DiagonalsSurviveOneEntryThatBreaksAGuess) {
  const std::vector<ValueAt> kinds{symmetric, smallInteger, [](int64_t, int64_t) { return 2.0; }};
  for (int trial = 0; trial < 60; ++trial) {
    TestMatrix<TypeParam> matrix(banded(1300, kStencil), kinds[trial % 3]);
    matrix.values[below(this->random, std::ssize(matrix.values))] = trial % 5 == 0 ? this->kNaN : TypeParam(0.1);
    this->check(matrix, packDiagonals(matrix.view(), this->team));
  }
}

TYPED_TEST(Layouts, DiagonalsKeepStrayEntries) {
  Pattern pattern = banded(5000, kStencil);
  for (int stray = 0; stray < 40; ++stray)
    pattern[below(this->random, 5000)].push_back(below(this->random, 5000));
  const TestMatrix<TypeParam> matrix(pattern, symmetric);
  this->check(matrix, this->inspected(matrix), {Strays});
}

TYPED_TEST(Layouts, SlicesMatchTheRunsOfColumns) {
  for (int width = 1; width <= 4; ++width) {
    const Storage kind = std::array{SingleSlice, PairSlice, TripleSlice, QuadSlice}[width - 1];
    const TestMatrix<TypeParam> narrow(runs(this->random, 1003, 900, 12, width), 900, smallInteger);
    this->check(narrow, this->inspected(narrow, {false, false, 1000}), {kind, this->kIsDouble ? NarrowValues : kind});
    const TestMatrix<TypeParam> wide(runs(this->random, 300, 90000, 12, width), 90000, unsymmetric);
    this->check(wide, this->inspected(wide, {false, false, 1000}), {kind, WideIndices});
  }
}

TYPED_TEST(Layouts, SlicesFindLocalDiagonals) {
  Pattern pattern(2000);
  for (int64_t row = 0; row < 2000; ++row)
    pattern[row] = {row - 3 - row / 50, row, row + row % 2, row + 5 + row / 30};
  const TestMatrix<TypeParam> matrix(pattern, unsymmetric);
  this->check(matrix, this->inspected(matrix), {DiagonalSlice});
}

TYPED_TEST(Layouts, UnevenRowsAddLittlePadding) {
  Pattern oneHugeRow(300);
  oneHugeRow[77].resize(70000);
  std::iota(oneHugeRow[77].begin(), oneHugeRow[77].end(), 0);
  for (const Pattern &pattern : {oneHugeRow, powerLaw(this->random, 4000, 70000)}) {
    const TestMatrix<TypeParam> matrix(pattern, 70000, unsymmetric);
    const auto layout = this->inspected(matrix, {false, false, 1000});
    this->check(matrix, layout, {LongRow});
    EXPECT_LT(layout->bytes, 1.5 * matrix.values.size() * (sizeof(TypeParam) + 4));
  }
}

TYPED_TEST(Layouts, ScatteredColumnsAreNotCopied) {
  const TestMatrix<TypeParam> scattered(runs(this->random, 30000, 300000, 10, 1), 300000, unsymmetric);
  this->check(scattered, this->inspected(scattered, {false, false, 1000}), {ScatteredRows});
  const TestMatrix<TypeParam> clustered(runs(this->random, 8000, 300000, 10, 4), 300000, unsymmetric);
  EXPECT_FALSE(this->uses(*this->inspected(clustered, {false, false, 1000}), ScatteredRows));
}

TYPED_TEST(Layouts, LongSumsStayAccurate) {
  constexpr int64_t kColumns = 1 << 20;
  Pattern pattern(5000);
  pattern[0].resize(kColumns);
  std::iota(pattern[0].begin(), pattern[0].end(), 0);
  const TestMatrix<TypeParam> matrix(pattern, kColumns, [](int64_t, int64_t) { return 0.1; });
  const std::vector<TypeParam> x(kColumns, 1);
  std::vector<TypeParam> y(5000);
  for (const int64_t products : {1, 1000}) {
    Carry carry;
    this->inspected(matrix, {false, false, products})->multiply(x.data(), y.data(), 0, 5000, carry);
    EXPECT_NEAR(y[0] / (0.1 * kColumns), 1, 2e-6);
  }
}

TYPED_TEST(Layouts, TriangleHoldsSymmetricMatrices) {
  for (const auto &[rows, reach] : {std::pair{1, 1}, {255, 3}, {3000, 256}, {4099, 700}, {80000, 70000}}) {
    for (const ValueAt &valueAt : {ValueAt(symmetric), ValueAt(smallInteger)}) {
      const TestMatrix<TypeParam> matrix(mesh(this->random, rows, reach, 6), valueAt);
      this->check(matrix, packTriangle(matrix.view(), nullptr, reach, this->team),
                  {Triangle, reach > 65536 ? WideIndices : Triangle});
    }
  }
}

TYPED_TEST(Layouts, TriangleRefusesWhatItCannotHold) {
  const Pattern pattern = mesh(this->random, 2000, 600, 6);
  const auto refused = [&](const TestMatrix<TypeParam> &matrix, int64_t reach = 600) {
    return packTriangle(matrix.view(), nullptr, reach, this->team) == nullptr;
  };
  const TestMatrix<TypeParam> intact(pattern, symmetric);
  EXPECT_FALSE(refused(intact));
  EXPECT_TRUE(refused(intact, 100));
  EXPECT_TRUE(refused({pattern, [](int64_t row, int64_t column) { return row + column == 901 ? HUGE_VAL : 1; }}));
  for (int64_t row = 700; row < 800; ++row) {
    TestMatrix<TypeParam> matrix = intact;
    const int64_t entry = matrix.offsets[row];
    if (entry < matrix.offsets[row + 1] && matrix.indices[entry] != row) {
      matrix.values[entry] = std::nextafter(matrix.values[entry], TypeParam{9});
      EXPECT_TRUE(refused(matrix)) << "row " << row;
    }
  }
}

TYPED_TEST(Layouts, BlocksHoldSymmetricMatrices) {
  for (int trial = 0; trial < 40; ++trial) {
    SCOPED_TRACE(trial);
    const int width = 2 + trial % 2;
    const Pattern points = mesh(this->random, 1 + below(this->random, 700), 1 + below(this->random, 150), 5);
    const TestMatrix<TypeParam> matrix(withUnknowns(this->random, points, 1 + trial / 2 % 4, trial % 3 * 5), symmetric);
    const int64_t reach = bandwidth(matrix.view(), this->team);
    this->check(matrix, packBlocks(matrix.view(), nullptr, reach, {width, 1e6}, this->team),
                {width == 2 ? PairBlocks : TripleBlocks});
  }
}

TYPED_TEST(Layouts, BlocksRefuseWhatTheyCannotHold) {
  const TestMatrix<TypeParam> intact(withUnknowns(this->random, mesh(this->random, 700, 200, 6), 3, 0), symmetric);
  const auto refused = [&](const TestMatrix<TypeParam> &matrix, int64_t reach = 603, double cost = 1) {
    return packBlocks(matrix.view(), nullptr, reach, {3, cost}, this->team) == nullptr;
  };
  EXPECT_FALSE(refused(intact));
  EXPECT_TRUE(refused(intact, 100));
  EXPECT_TRUE(refused(intact, 603, 0.1));
  for (int64_t entry = intact.offsets[999]; entry < intact.offsets[1002]; ++entry) {
    TestMatrix<TypeParam> matrix = intact;
    matrix.values[entry] += 1;
    const int64_t row = std::ranges::upper_bound(matrix.offsets, entry) - matrix.offsets.begin() - 1;
    EXPECT_EQ(refused(matrix), matrix.indices[entry] != row) << "entry " << entry;
  }
}

TYPED_TEST(Layouts, BlocksRealignAfterPointsWithFewerUnknowns) {
  const Pattern points = mesh(this->random, 3000, 100, 14);
  for (const Pattern &pattern : {points, shuffled(this->random, points)}) {
    const TestMatrix<TypeParam> matrix(withUnknowns(this->random, pattern, 3, 1), symmetric);
    const auto layout = this->inspected(matrix);
    this->check(matrix, layout, {TripleBlocks});
    EXPECT_LT(layout->bytes, 0.8 * matrix.values.size() * sizeof(TypeParam));
  }
}

TYPED_TEST(Layouts, ShuffledMeshesAreRenumberedOnlyWhenAllowed) {
  const Pattern pattern = shuffled(this->random, mesh(this->random, 120000, 300, 18));
  for (const auto &[valueAt, storage] : {std::pair{&symmetric, Triangle}, {&unsymmetric, SingleSlice}}) {
    const TestMatrix<TypeParam> matrix(pattern, valueAt);
    const auto layout = this->inspected(matrix);
    this->check(matrix, layout, {storage});
    ASSERT_NE(layout->order, nullptr);
    EXPECT_LT(layout->reach, 2000);
    EXPECT_EQ(this->inspected(matrix, {false, false, 1000})->order, nullptr);
  }
}

TYPED_TEST(Layouts, OrderingIsAPermutationThatIgnoresTheTeam) {
  Team single(1);
  for (const Pattern &pattern : {shuffled(this->random, mesh(this->random, 20000, 2000, 3)),
                                 runs(this->random, 20000, 20000, 3, 1), Pattern(100)}) {
    const TestMatrix<TypeParam> matrix(pattern, symmetric);
    const auto ordering = orderByLevels(matrix.view(), matrix.rows, this->team);
    const auto serial = orderByLevels(matrix.view(), matrix.rows, single);
    ASSERT_TRUE(ordering && serial);
    const auto *order = ordering->order.template data<int32_t>();
    EXPECT_EQ(std::memcmp(order, serial->order.data(), matrix.rows * sizeof(int32_t)), 0);
    std::vector<int32_t> sorted(order, order + matrix.rows);
    std::ranges::sort(sorted);
    EXPECT_TRUE(std::ranges::equal(sorted, std::views::iota(0, static_cast<int32_t>(matrix.rows))));
  }
}

TYPED_TEST(Layouts, RandomShapesAndRequests) {
  for (int trial = 0; trial < 400; ++trial) {
    SCOPED_TRACE(trial);
    Random &random = this->random;
    const int64_t limit = trial % 3 == 0 ? 12 : 700;
    const int64_t rows = below(random, limit);
    const int64_t columns = trial % 2 == 0 ? rows : below(random, limit);
    const int64_t kind = columns == 0 ? 0 : below(random, 4);
    const Pattern pattern = kind == 0   ? banded(rows, {-below(random, 40), -1, 0, 1, below(random, 40)})
                            : kind == 1 ? runs(random, rows, columns, below(random, 20), 1 + below(random, 9))
                            : kind == 2 ? powerLaw(random, rows, columns)
                                        : mesh(random, rows, 1 + below(random, 30), 5);
    const TestMatrix<TypeParam> matrix(pattern, columns,
                                       std::array{symmetric, unsymmetric, smallInteger}[below(random, 3)]);
    const InspectionRequest request{below(random, 2) == 0, rows == columns, trial % 5 == 0 ? 1 : 1000};
    this->check(matrix, this->inspected(matrix, request),
                request.products == 1 ? std::vector{Rows} : std::vector<Storage>{}, request.transposed);
  }
}

TYPED_TEST(Layouts, ARangeOfColumnsIsReadInPlace) {
  constexpr int32_t kFirstColumn = 1001;
  const Pattern points = mesh(this->random, 3000, 100, 14);
  const std::vector<std::tuple<Pattern, InspectionRequest, Storage>> cases{
      {banded(3001, kStencil), {false, true, 1000}, MirroredDiagonal},
      {withUnknowns(this->random, points, 3, 1), {false, true, 1000}, TripleBlocks},
      {shuffled(this->random, mesh(this->random, 9000, 50, 4)), {false, true, 1000}, SingleSlice},
      {points, {true, false, 1000}, SingleSlice},
      {points, {false, false, 1}, Rows}};
  for (const auto &[pattern, request, storage] : cases) {
    const TestMatrix<TypeParam> block(pattern, symmetric);
    std::vector<int64_t> starts, ends;
    std::vector<int32_t> indices;
    std::vector<TypeParam> values;
    for (int64_t row = 0; row <= block.rows; ++row) {
      indices.insert(indices.end(), row % 3, 0);
      values.resize(indices.size(), this->kNaN);
      starts.push_back(std::ssize(indices));
      for (int64_t entry = block.offsets[row]; row < block.rows && entry < block.offsets[row + 1]; ++entry) {
        indices.push_back(block.indices[entry] + kFirstColumn);
        values.push_back(block.values[entry]);
      }
      ends.push_back(std::ssize(indices));
    }
    const Matrix<TypeParam> range{block.rows,
                                  block.columns,
                                  starts.data(),
                                  indices.data(),
                                  values.data(),
                                  ends.data(),
                                  std::ssize(indices) - std::ssize(block.indices),
                                  kFirstColumn};
    this->check(block,
                std::unique_ptr<Layout>(static_cast<Layout *>(inspect(csrOf(range), request, this->team).release())),
                {storage}, request.transposed);
  }
}

TYPED_TEST(Layouts, TransposeIsBuiltInParallel) {
  const TestMatrix<TypeParam> matrix(runs(this->random, 6000, 500, 10, 1), 500, unsymmetric);
  this->check(matrix, this->inspected(matrix, {true, false, 1000}), {}, true);
}

} // namespace
} // namespace sdlc::rt::sparse::test
