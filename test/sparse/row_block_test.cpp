// Layouts of split matrices, driven as a sweep drives them. test/ranks/test_sparse.py runs this on several ranks, each
// of which builds the same whole matrices and checks its own rows.
#include "runtime/distributed/entry_points.h"
#include "runtime/distributed/ranks.h"
#include "runtime/planner/machine.h"
#include "test/sparse/matrices.h"

#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

namespace sdlc::rt::sparse::test {
namespace {

using Bounds = std::vector<int64_t>;

Ranks *ranks = nullptr;

template <class T> struct Rows {
  Rows(const TestMatrix<T> &whole, const Split &split)
      : starts(whole.offsets.begin() + split.origin, whole.offsets.begin() + split.origin + split.length + 1),
        indices(Buffer::borrow(whole.indices.data() + starts[0])),
        values(Buffer::borrow(whole.values.data() + starts[0])) {
    for (const int64_t first = starts[0]; int64_t &start : starts)
      start -= first;
  }

  std::vector<int64_t> starts;
  Buffer offsets = Buffer::borrow(starts.data()), indices, values;
};

template <class T> class RowBlocks : public testing::Test {
protected:
  static constexpr Element kElement = sizeof(T) == 4 ? Element::Float32 : Element::Float64;
  using Values = std::vector<T>;

  void SetUp() override {
    context.ranks = ranks;
    context.machine = &machine;
    context.beginCall(0);
    ranks->place({{size}, {1}});
  }

  Split unevenSplit(int64_t extent) {
    Bounds bounds(size + 1, extent);
    std::generate_n(bounds.begin() + 1, size - 1,
                    [&] { return below(random, 5) == 0 ? 0 : below(random, extent + 1); });
    bounds[0] = 0;
    std::ranges::sort(bounds);
    return ranks->blocks(1, bounds);
  }

  const SparseLayout *inspected(Rows<T> &own, const Split &rows, const Split &columns, InspectionRequest request) {
    return sdlc_rt_inspect_rows(&context, &rows, &columns, &own.offsets, &own.indices, &own.values,
                                static_cast<int64_t>(kElement), request.products, request.transposed,
                                request.mayReorder);
  }

  Values permuted(const SparseLayout *layout, const Values &vector, bool back) {
    Buffer from = Buffer::borrow(vector.data());
    Buffer *to = sdlc_rt_permute(&context, layout, &from, std::ssize(vector), static_cast<int64_t>(kElement), back);
    Values result(static_cast<T *>(to->data), static_cast<T *>(to->data) + vector.size());
    sdlc_rt_release(&context, to);
    return result;
  }

  /// Checks two overlapping products, and returns the bytes that all ranks send for one.
  int64_t check(const TestMatrix<T> &matrix, const SparseLayout *layout, const Split &in, const Split &out,
                bool transposed = false) {
    const std::array layouts{layout, &layout->twin()};
    std::array<Values, 2> wholeX, x, y;
    for (int k = 0; k < 2; ++k) {
      std::generate_n(std::back_inserter(wholeX[k]), in.extent, [&] { return static_cast<T>(below(random, 9) - 4); });
      x[k] = permuted(layout, {wholeX[k].begin() + in.origin, wholeX[k].begin() + in.origin + in.length}, false);
      y[k].resize(out.length);
    }
    const auto multiply = [&](int k, int64_t begin, int64_t end) {
      Carry carry;
      for (; begin < end; begin += 48)
        layouts[k]->multiply(x[k].data(), y[k].data(), begin, std::min(begin + 48, end), carry);
    };
    int64_t bytes = -ranks->traffic.counts().bytes;
    for (int k = 0; k < 2; ++k) {
      multiply(k, layouts[k]->exchange->interiorBegin, layouts[k]->exchange->interiorEnd);
      layouts[k]->exchange->start(x[k].data());
    }
    bytes += ranks->traffic.counts().bytes;
    for (int k = 0; k < 2; ++k)
      layouts[k]->exchange->finish(x[k].data());
    for (int k = 0; k < 2; ++k) {
      multiply(k, layouts[k]->exchange->interiorEnd, out.length);
      multiply(k, 0, layouts[k]->exchange->interiorBegin);
      Values exact(out.extent); // All terms are small integers.
      for (int64_t row = 0; row < matrix.rows; ++row)
        for (int64_t entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry)
          exact[transposed ? matrix.indices[entry] : row] +=
              matrix.values[entry] * wholeX[k][transposed ? row : matrix.indices[entry]];
      EXPECT_TRUE(std::ranges::equal(permuted(layout, y[k], true), std::span(exact).subspan(out.origin, out.length)));
    }
    ranks->world().allreduce({&bytes, nullptr, 0, Element::Int64}, PlannedValue::Merge::Add);
    return bytes / 2;
  }

  /// Of one product, after renumbering, as a share of what it sends without.
  double trafficLeft(const Pattern &pattern, const Split &split, int64_t products, bool transposed = false) {
    const TestMatrix<T> matrix(pattern, smallInteger);
    Rows<T> own(matrix, split);
    const auto bytesWith = [&](bool mayReorder) {
      const SparseLayout *layout = inspected(own, split, split, {transposed, mayReorder, products});
      return static_cast<double>(check(matrix, layout, split, split, transposed));
    };
    const double before = bytesWith(false);
    return bytesWith(true) / before;
  }

  const int size = ranks->world().size;
  Random random{11};
  Machine machine;
  Context context{1};
};

using Types = testing::Types<float, double>;
TYPED_TEST_SUITE(RowBlocks, Types);

/// Each point of a grid is linked to those before it, and if `symmetric` to those after it.
Pattern grid(int64_t width, int64_t height, bool symmetric) {
  Pattern pattern(width * height);
  for (int64_t point = 0; point < width * height; ++point) {
    pattern[point].push_back(point);
    for (const int64_t other : {point % width > 0 ? point - 1 : -1, point - width}) {
      if (other >= 0)
        pattern[point].push_back(other);
      if (other >= 0 && symmetric)
        pattern[other].push_back(point);
    }
  }
  return pattern;
}

TYPED_TEST(RowBlocks, RandomShapesSplitsAndRequests) {
  Random &random = this->random;
  for (int trial = 0; trial < 120; ++trial) {
    SCOPED_TRACE(trial);
    const int64_t limit = trial % 3 == 0 ? 9 : 2500;
    const int64_t rows = below(random, limit);
    const int64_t columns = trial % 2 == 0 ? rows : below(random, trial % 7 == 0 ? 100000 : limit);
    const int64_t kind = columns == 0 ? 0 : below(random, 4);
    const Pattern pattern = kind == 0   ? banded(rows, {-below(random, 40), -1, 0, 1, below(random, 40)})
                            : kind == 1 ? runs(random, rows, columns, below(random, 9), 1 + below(random, 4))
                            : kind == 2 ? powerLaw(random, rows, columns)
                                        : shuffled(random, mesh(random, rows, 1 + below(random, 30), 5));
    const TestMatrix<TypeParam> matrix(pattern, columns, smallInteger);
    const Split rowSplit = this->unevenSplit(rows);
    const Split columnSplit = trial % 4 == 0 ? rowSplit : this->unevenSplit(columns);
    const InspectionRequest request{below(random, 2) == 0, rows == columns, trial % 5 == 0 ? 1 : 1000};
    Rows<TypeParam> own(matrix, rowSplit);
    this->check(matrix, this->inspected(own, rowSplit, columnSplit, request),
                request.transposed ? rowSplit : columnSplit, request.transposed ? columnSplit : rowSplit,
                request.transposed);
  }
}

TYPED_TEST(RowBlocks, AGridSendsOneLineEachWayAndHasAWideInterior) {
  const TestMatrix<TypeParam> matrix(grid(100, 210, true), smallInteger);
  const Split split = ranks->divide(0, matrix.rows);
  Rows<TypeParam> own(matrix, split);
  const SparseLayout *layout = this->inspected(own, split, split, {false, true, 1000});
  EXPECT_EQ(this->check(matrix, layout, split, split), 2 * (this->size - 1) * 100 * sizeof(TypeParam));
  EXPECT_GT(layout->exchange->interiorEnd - layout->exchange->interiorBegin, split.length - 4 * 128);
}

TYPED_TEST(RowBlocks, ALayoutIsKeptOnlyIfAllRanksHaveTheSameOne) {
  const Pattern pattern = grid(10, 70, true);
  Pattern denser = pattern;
  denser.back().push_back(0);
  const TestMatrix<TypeParam> matrix(pattern, smallInteger), changed(denser, smallInteger);
  const Split split = ranks->divide(0, matrix.rows);
  Rows<TypeParam> own(matrix, split), other(changed, split);
  const auto inspects = [&](bool isChanged) {
    this->context.beginCall(0);
    const bool differs = isChanged && ranks->world().rank == this->size - 1;
    const SparseLayout *layout = this->inspected(differs ? other : own, split, split, {false, false, 100});
    this->check(isChanged ? changed : matrix, layout, split, split);
    return this->context.statistics.inspectionSeconds > 0;
  };
  EXPECT_TRUE(inspects(false));
  EXPECT_FALSE(inspects(false));
  EXPECT_TRUE(inspects(true));
  EXPECT_TRUE(inspects(false));
  EXPECT_FALSE(inspects(false));
}

TYPED_TEST(RowBlocks, ScrambledMeshesAreRepartitionedIfTheProductsRepayIt) {
  const Split even = ranks->divide(0, 20000);
  for (const bool symmetric : {true, false}) {
    const Pattern pattern = shuffled(this->random, grid(100, 200, symmetric));
    EXPECT_LT(this->trafficLeft(pattern, even, 1000, !symmetric), 0.05);
    EXPECT_EQ(this->trafficLeft(pattern, even, 16), 1);
  }
  EXPECT_EQ(this->trafficLeft(runs(this->random, 20000, 20000, 12, 1), even, 4096), 1);
}

/// A search reaches few of so many components, and a slow link makes a better partition worth its price.
TYPED_TEST(RowBlocks, ScotchSeparatesManyComponentsAlikeEachTime) {
  Pattern cliques(24000);
  for (int64_t row = 0; row < 24000; ++row)
    for (int64_t column = row / 4 * 4; column < row / 4 * 4 + 4 - row % 2; ++column)
      cliques[row].push_back(column);
  const Pattern pattern = shuffled(this->random, cliques);
  this->machine.withinNode = {4e-4, 1e6};
  Bounds bounds{0};
  for (int rank = 1; rank <= this->size; ++rank)
    bounds.push_back(rank == 1 && this->size > 2 ? 0 : 24000 * rank / this->size);
  const Split split = ranks->blocks(1, bounds);
  const double left = this->trafficLeft(pattern, split, 4096);
  EXPECT_LT(left, 0.1);
  std::stringstream mapped;
  mapped << std::ifstream("/proc/self/maps").rdbuf();
  EXPECT_NE(mapped.str().find("ptscotch"), std::string::npos);
  EXPECT_EQ(this->trafficLeft(pattern, split, 4096), left);
}

} // namespace
} // namespace sdlc::rt::sparse::test

int main(int count, char **words) {
  testing::InitGoogleTest(&count, words);
  sdlc::rt::Ranks ranks(sdlc::rt::Role::Program);
  sdlc::rt::sparse::test::ranks = &ranks;
  return RUN_ALL_TESTS();
}
