// Right kernels give right results, and each kind of wrong kernel is noticed.
#include "test/gpu/simulator/simulated.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <set>

namespace sdlc::rt::gpu {
namespace {

constexpr int kThreads = kBlockThreads;
using Kernels = Simulated;

TEST_F(Kernels, GetTheirNumbersAndParameters) {
  struct {
    int8_t tag = 4;
    double scale = 2;
    int32_t shifts[3] = {10, 20, 30};
  } affine;
  auto *out = allocate<int64_t>(7 * kThreads);
  launch("number", 7, out, affine, 0.5F);
  const std::vector<int64_t> values = download(out, 7 * kThreads);
  for (int i = 0; i < 7 * kThreads; ++i)
    ASSERT_EQ(values[i], 2 * i + 10 * (1 + i % 3) + 2 + 7000 * kThreads);
}

TEST_F(Kernels, ExchangeAcrossTheVendorsWarp) {
  auto *out = allocate<int64_t>(5 * kThreads);
  launch("exchange", 1, out);
  const std::vector<int64_t> values = download(out, 5 * kThreads);
  for (int t = 0; t < kThreads; ++t) {
    const int lane = t % lanes, first = t - lane;
    const int sources[] = {first + lanes - 1 - lane, lane < 3 ? t : t - 3, lane + 3 < lanes ? t + 3 : t, first + 7};
    for (int k = 0; k < 4; ++k)
      ASSERT_EQ(values[5 * t + k], sources[k] * 0x100000001) << t << " " << k;
    uint64_t votes = 0;
    for (int other = 0; other < lanes; ++other)
      votes |= uint64_t{(first + other) % 3 == 0} << other;
    ASSERT_EQ(static_cast<uint64_t>(values[5 * t + 4]), votes);
  }
}

TEST_F(Kernels, CountAtomically) {
  int64_t *totals = upload<int64_t>({0, 0});
  launch("count_atomically", 3, totals);
  EXPECT_EQ(download(totals, 2), (std::vector<int64_t>{(3 * kThreads - 1) * 128, 6 * kThreads}));
}

TEST_F(Kernels, HaveLocalMemoryOfTheirOwn) {
  int *out = allocate<int>(kThreads);
  launch("read_local", 2, out, 13, 1);
  EXPECT_EQ(download(out, kThreads)[100], 13 * 13 + 100 + 13);
  EXPECT_TRUE(fails(launch("read_local", 1, out, 40, 1), {"read_local", "a local variable", "out of bounds"}));
  launch("read_local", 1, out, 13, 0);
  EXPECT_EQ(api.synchronizeStream(stream), driver::kSuccess) << "a GPU does not trap on division by zero";
}

TEST_F(Kernels, DoNothingAfterAFailedCheck) {
  workspace = upload(std::vector<Workspace>{{.failedLaunch = -1}});
  launch("trap", 1);
  EXPECT_EQ(api.synchronizeStream(stream), driver::kSuccess);
}

TEST_F(Kernels, StayInBounds) {
  double *to = allocate<double>(kThreads), *from = allocate<double>(kThreads);
  EXPECT_TRUE(fails(launch("copy", 1, to, from, int64_t{1}),
                    {"kernel copy, block 0, thread 255 reads 8 bytes at offset 2048", "out of bounds"}));
  EXPECT_TRUE(fails(launch("copy", 1, to, from, int64_t{-1}), {"thread 0 reads 8 bytes at offset -8"}));
  EXPECT_TRUE(fails(launch("copy", 1, to, from, int64_t{1} << 30), {"out of bounds"}));
  EXPECT_TRUE(fails(launch("copy", 1, to + 1, from, int64_t{0}), {"thread 255 writes", "out of bounds"}));
  EXPECT_TRUE(fails(launch("read_shared", 1, to, 8), {"the shared variable", "first", "out of bounds"}));
  api.reuse(from, 2040, stream);
  EXPECT_TRUE(fails(launch("copy", 1, to, from, int64_t{0}), {"(2040 bytes), out of bounds"}));
}

TEST_F(Kernels, AlignTheirAccesses) {
  double *array = upload<double>({1, 2, 3, 4});
  launch("copy_wide", 1, array, array + 2);
  EXPECT_EQ(download(array, 2), (std::vector<double>{3, 4}));
  EXPECT_TRUE(fails(launch("copy_wide", 1, array, array + 1), {"copy_wide", "not aligned to 16 bytes"}));
}

TEST_F(Kernels, TouchOnlyLiveMemoryOfTheirDevice) {
  double *to = allocate<double>(kThreads), *freed = allocate<double>(kThreads);
  std::vector<double> host(kThreads, 5);
  EXPECT_TRUE(fails(launch("copy", 1, to, host.data(), int64_t{0}), {"not device memory"}));
  EXPECT_TRUE(fails(launch("copy", 1, to, nullptr, int64_t{0}), {"not device memory"}));

  launch("copy", 1, to, freed, int64_t{0});
  api.free(freed);
  allocate<double>(kThreads);
  EXPECT_TRUE(fails(driver::kSuccess, {"kernel copy", "has been freed"}));

  restart({{"SDLC_SIM_DEVICES", "2"}});
  enter(1);
  auto *foreign = allocate<double>(kThreads);
  leave();
  EXPECT_TRUE(fails(launch("copy", 1, to, foreign, int64_t{0}), {"belongs to device 1"}));

  void *mapped = nullptr;
  api.registerHost(host.data(), 8 * kThreads, driver::kRegisterMapped | driver::kCudaRegisterReadOnly);
  api.mappedAddress(&mapped, host.data(), 0);
  launch("copy", 1, to, mapped, int64_t{0});
  EXPECT_EQ(download(to, kThreads), host);
  EXPECT_TRUE(fails(launch("copy", 1, mapped, to, int64_t{0}), {"mapped host memory", "read-only"}));
  api.unregisterHost(host.data());
  EXPECT_TRUE(fails(launch("copy", 1, to, mapped, int64_t{0}), {"has been freed"}));
}

TEST_F(Kernels, FindSharedMemoryPoisoned) {
  auto *out = allocate<double>(1);
  launch("read_shared", 1, out, 3);
  EXPECT_EQ(download(out, 1)[0], 4);
  launch("hoard", 1, out, 0);
  launch("read_shared", 1, out, 5);
  EXPECT_TRUE(std::isnan(download(out, 1)[0]));
}

TEST_F(Kernels, GoWrongWithoutAnyOneBlockBarrier) {
  int *out = allocate<int>(kThreads);
  for (const int distance : {1, 64, 255})
    for (const int barriers : {7, 6, 5, 3}) {
      launch("rotate", 1, out, distance, barriers);
      std::vector<int> expected(kThreads);
      for (int t = 0; t < kThreads; ++t)
        expected[t] = (t + 2 * distance) % kThreads;
      EXPECT_EQ(download(out, kThreads) == expected, barriers == 7) << distance << " " << barriers;
    }
}

TEST_F(Kernels, GoWrongWithoutAWarpBarrier) {
  int *out = allocate<int>(kThreads);
  for (const int synchronize : {1, 0}) {
    launch("swap_in_warp", 1, out, synchronize);
    const std::vector<int> values = download(out, kThreads);
    EXPECT_EQ(values[0] == 1 && values[1] == 0, synchronize == 1);
  }
}

TEST_F(Kernels, RunInAnOrderThatTheSeedDecides) {
  auto orderWith = [&](int seed) {
    int *order = allocate<int>(3 * kThreads), *count = upload<int>({0});
    reseed(seed);
    launch("record_order", 3, order, count);
    return download(order, 3 * kThreads);
  };
  EXPECT_EQ(orderWith(5), orderWith(5));
  // Two lanes, two warps and two blocks.
  for (const int other : {1, 64, kThreads}) {
    std::set<bool> outcomes;
    for (int seed = 1; seed <= 12; ++seed) {
      const std::vector<int> order = orderWith(seed);
      outcomes.insert(std::ranges::find(order, 0) < std::ranges::find(order, other));
    }
    EXPECT_EQ(outcomes.size(), 2U) << other;
  }
}

TEST_F(Kernels, MeetAtTheGridsBarrierOnlyIfCooperative) {
  auto *values = allocate<int64_t>(3 * kThreads);
  std::vector<int64_t> expected(3 * kThreads);
  std::iota(expected.begin(), expected.end(), 0);
  std::ranges::rotate(expected, expected.begin() + 2 * kThreads);
  together = true;
  launch("relay", 2, values, 1);
  launch("relay", 3, values, 50);
  EXPECT_EQ(download(values, 3 * kThreads), expected);
  EXPECT_TRUE(fails(launch("relay", 4, values, 1), {"relay has 4 blocks, but only 3 can run together"}));

  // Each barrier of the grid has a barrier of the block on either side.
  for (const char *omitted : {"grid", "barrier:1", "barrier:2", "barrier:3", "barrier:4"}) {
    restart({{"SDLC_SIM_OMIT", omitted}});
    launch("relay", 3, values, 50);
    EXPECT_NE(download(values, 3 * kThreads), expected) << omitted;
  }
  restart({});

  together = false;
  EXPECT_TRUE(fails(launch("relay", 3, values, 1), {"kernel relay: deadlock", "cooperative"}));
}

TEST_F(Kernels, MaySpinOnlyForWhatHappens) {
  together = true;
  launch("await_flag", 3, upload<int>({0}), 1);
  EXPECT_EQ(api.synchronizeStream(stream), driver::kSuccess);
  EXPECT_TRUE(fails(launch("await_flag", 3, upload<int>({0}), 0), {"kernel await_flag: deadlock: 3 of 3 blocks"}));
}

TEST_F(Kernels, MustNotDiverge) {
  int *out = allocate<int>(4);
  EXPECT_TRUE(fails(launch("return_before_barrier", 1), {"return_before_barrier", "255 wait at a block barrier"}));
  EXPECT_TRUE(fails(launch("split_barrier", 1, out), {"split_barrier", "another block barrier"}));
  EXPECT_TRUE(fails(launch("shuffle_in_branch", 1, out), {"shuffle_in_branch", "divergent"}));
  EXPECT_TRUE(fails(launch("trap", 1), {"kernel trap", "traps"}));
}

TEST_F(Kernels, KeepToTheLimitsOfALaunch) {
  EXPECT_TRUE(fails(launch("trap", 0), {"kernel trap needs a grid of 1 to"}));
  EXPECT_TRUE(fails(launch("trap", amd ? 1U << 24 : 1U << 31), {"kernel trap needs a grid of 1 to"}));
  threads = 512;
  EXPECT_TRUE(fails(launch("trap", 1), {"blocks of 256 threads"}));

  restart({{"SDLC_SIM_BLOCKS", "8"}});
  int blocks = 0;
  api.occupancy(&blocks, find("hoard"), kThreads, 0);
  EXPECT_EQ(blocks, amd ? 1 : 4);
}

TEST_F(Kernels, FuseOnlyWhereTheCodeSaysAndKeepSubnormals) {
  double *wide = upload<double>({1 + 0x1p-30, 1 - 0x1p-30, -1, 0, 0});
  float *narrow = upload<float>({0x1p-140F, 4, 0, 0});
  launch("arithmetic", 1, wide, narrow);
  EXPECT_EQ(download(wide + 3, 2), (std::vector<double>{0, -0x1p-60}));
  EXPECT_EQ(download(narrow + 2, 2), (std::vector<float>{0x1p-142F, 0x1p-70F}));
}

class VendorMath : public Simulated {
protected:
  /// Special values, then moderate ones, then ones of any size.
  template <class T> static std::vector<T> samples(int seed) {
    using Limits = std::numeric_limits<T>;
    std::vector<T> values{0,
                          -T(0),
                          1,
                          -1,
                          Limits::infinity(),
                          -Limits::infinity(),
                          Limits::quiet_NaN(),
                          Limits::denorm_min(),
                          Limits::max()};
    std::mt19937 random(seed);
    std::ranges::shuffle(values, random);
    while (values.size() < 4 * kThreads) {
      const int range = values.size() < 3 * kThreads ? 6 : Limits::max_exponent;
      values.push_back(std::ldexp(std::uniform_real_distribution<T>(-1, 1)(random),
                                  std::uniform_int_distribution<int>(-range, range)(random)));
    }
    return values;
  }

  template <class T, class Exact> void compare(const std::string &name, Exact exact) {
    const std::vector<T> xs = samples<T>(1), ys = samples<T>(2);
    T *out = allocate<T>(xs.size());
    launch(name + (sizeof(T) == 8 ? "_f64" : "_f32"), 4, out, upload(xs), upload(ys));
    const std::vector<T> results = download(out, xs.size());
    for (size_t i = 0; i < xs.size(); ++i) {
      const T wanted = exact(xs[i], ys[i]);
      // Near its zeros at negative arguments, lgamma has only a small absolute error.
      const T size = std::max(std::abs(wanted), name == "lgamma" && xs[i] < 0 ? 8 : std::numeric_limits<T>::min());
      const bool close = std::isfinite(wanted)
                             ? std::abs(results[i] - wanted) <= 8 * std::numeric_limits<T>::epsilon() * size
                             : results[i] == wanted || (std::isnan(wanted) && std::isnan(results[i]));
      ASSERT_TRUE(close) << name << "(" << xs[i] << ", " << ys[i] << ") = " << results[i] << ", not " << wanted;
    }
  }
};

TEST_F(VendorMath, AgreesWithTheCLibrary) {
  load(sdlc_unit_simulator_math);
#define OPERANDS_1 x
#define OPERANDS_2 x, y
#define SDLC_MATH(name, operands, accuracy)                                                                            \
  compare<double>(#name, [](double x, double y) { return std::name(OPERANDS_##operands); });                           \
  compare<float>(#name, [](float x, float y) { return std::name(OPERANDS_##operands); });
#include "dialect/math_functions.def"
}

} // namespace
} // namespace sdlc::rt::gpu
