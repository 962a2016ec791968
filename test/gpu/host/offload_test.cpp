// The C interface on the simulators' drivers. The schedule is written by hand, and only copies.
#include "runtime/api/invoke.h"
#include "runtime/api/offload.h"
#include "runtime/api/tensor.h"
#include "runtime/gpu/modules.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <thread>

extern "C" const sdlc::rt::Offload sdlc_gpu_offload;

namespace sdlc::rt::gpu {
namespace {

using Numbers = std::vector<double>;

constexpr DLDataType kDouble{kDLFloat, 64, 1};
constexpr DLTensor kNew = kEmptyTensor.dl_tensor;
constexpr int64_t kMemoryBytes = 1 << 20;
const sdlc_parameter kInputs[] = {{"x", kDouble, 1}, {"A", kDouble, 2, true}, {"count", {kDLInt, 64, 1}, 0}};
const sdlc_parameter kOutputs[] = {{"head", kDouble, 1}, {"same", kDouble, 1}, {"B", kDouble, 2, true}};

/// head = x[:count], same = x, and B is a copy of A.
void schedule(Context *context, const Slot *in, Slot *out) {
  Device &device = *context->device;
  const auto copyOf = [&](const Slot &array, int64_t bytes) {
    Buffer *copy = device.acquire(bytes);
    device.copy(copy->data, array.buffer->data, bytes);
    return Slot{.buffer = copy};
  };
  out[0] = copyOf(in[0], 8 * in[10].i64);
  out[1] = in[10];
  std::copy_n(in, 10, out + 2);
  ++in[0].buffer->references;
  for (const int part : {4, 6, 8})
    out[2 + part] = copyOf(in[part], (part == 6 ? 4 : 8) * in[part + 1].i64);
}

Numbers counting(int64_t n) {
  Numbers numbers(n);
  std::iota(numbers.begin(), numbers.end(), 1);
  return numbers;
}

struct Result : DLManagedTensor {
  explicit Result(DLTensor tensor = kNew) : DLManagedTensor{tensor} {}
  Result(const Result &) = delete;
  ~Result() {
    if (deleter != nullptr)
      deleter(this);
  }
  Numbers numbers() const {
    const auto *first = static_cast<const double *>(dl_tensor.data);
    return {first, first + dl_tensor.shape[0]};
  }
};

class Offloading : public testing::TestWithParam<Platform> {
protected:
  static void SetUpTestSuite() {
    setenv("SDLC_SIM_DEVICES", "2", 1);
    setenv("SDLC_SIM_MEMORY", std::to_string(kMemoryBytes).c_str(), 1);
    setenv("SDLC_GRAIN", "1", 1);
  }
  void SetUp() override {
    const sdlc_csr csr{sizeof csr, 32, 32, kDouble, 2, 3, 3, offsets, indices, values};
    ASSERT_EQ(sdlc_sparse_create(context.get(), &csr, &matrix), SDLC_OK);
  }
  void TearDown() override { sdlc_sparse_destroy(matrix); }

  DLTensor vector(void *data, int64_t length, int gpu = -1) {
    return {data, gpu < 0 ? DLDevice{kDLCPU, 0} : onGpu(gpu), 1, kDouble, &lengths.emplace_back(length)};
  }
  DLDevice onGpu(int number) const { return {isAmd(GetParam()) ? kDLROCM : kDLCUDA, number}; }

  int call(const DLTensor &x, int64_t count, DLManagedTensor *head, DLManagedTensor *same = nullptr,
           sdlc_sparse **copy = nullptr) {
    const void *inputs[] = {&x, matrix, &count};
    void *outputs[] = {head, same, static_cast<void *>(copy)};
    return sdlc_invoke(context.get(), &kernel, inputs, outputs);
  }
  /// Through another call.
  Numbers fetched(const DLTensor &onDevice) {
    Result copy;
    EXPECT_EQ(call(onDevice, onDevice.shape[0], &copy), SDLC_OK) << error();
    return copy.deleter != nullptr ? copy.numbers() : Numbers{};
  }
  std::string error() const { return sdlc_last_error(context.get()); }
  sdlc_gpu_counters counters() const {
    sdlc_gpu_counters latest{sizeof latest};
    EXPECT_EQ(sdlc_last_gpu_counters(context.get(), &latest), SDLC_OK);
    return latest;
  }

  static constexpr int64_t kMatrixBytes = 3 * 8 + 3 * 4 + 3 * 8;
  const int32_t offsets[3] = {0, 2, 3}, indices[3] = {0, 2, 1};
  const double values[3] = {5, 6, 7};
  const Image image{GetParam()};
  const sdlc_kernel kernel{SDLC_LAYOUT_VERSION,
                           0,
                           "copies",
                           3,
                           3,
                           kInputs,
                           kOutputs,
                           reinterpret_cast<void (*)()>(schedule),
                           0,
                           nullptr,
                           0,
                           nullptr,
                           0,
                           &image,
                           &sdlc_gpu_offload};
  std::unique_ptr<sdlc_context> context = std::make_unique<sdlc_context>(1);
  sdlc_sparse *matrix = nullptr;
  std::deque<int64_t> lengths;
};

TEST_P(Offloading, CopiesHostArraysOfAnyLengthThroughStaging) {
  for (const int64_t n : {0, 1, 511, 512, 513, 1024, 5003}) {
    Numbers x = counting(n);
    Result head, same;
    ASSERT_EQ(call(vector(x.data(), n), n, &head, &same), SDLC_OK) << error();
    EXPECT_EQ(head.numbers(), x);
    EXPECT_EQ(same.numbers(), x);
    EXPECT_EQ(counters().result_bytes, 8 * n);
    EXPECT_EQ(counters().other_upload_bytes + counters().other_download_bytes, 0);
  }
}

TEST_P(Offloading, TakesStridedHostArrays) {
  Numbers x = counting(6), into(6);
  int64_t stride = 2;
  DLTensor odd = vector(x.data(), 3);
  Result head(vector(into.data(), 3));
  odd.strides = head.dl_tensor.strides = &stride;
  ASSERT_EQ(call(odd, 3, &head), SDLC_OK) << error();
  EXPECT_EQ(into, (Numbers{1, 0, 3, 0, 5, 0}));
}

TEST_P(Offloading, KeepsASparseMatrixOnTheDevice) {
  Numbers x = counting(1);
  for (const int64_t uploaded : {kMatrixBytes, int64_t{0}}) {
    sdlc_sparse *copy = nullptr;
    ASSERT_EQ(call(vector(x.data(), 1), 1, nullptr, nullptr, &copy), SDLC_OK) << error();
    EXPECT_EQ(counters().input_bytes, 8 + uploaded);
    sdlc_csr csr{sizeof csr};
    ASSERT_EQ(sdlc_sparse_view(context.get(), copy, &csr), SDLC_OK);
    EXPECT_TRUE(std::equal(indices, indices + 3, static_cast<const int32_t *>(csr.indices)));
    EXPECT_EQ(static_cast<const double *>(csr.values)[2], 7);
    sdlc_sparse_destroy(copy);
  }
  ASSERT_EQ(sdlc_set_option(context.get(), "device", "1"), SDLC_OK);
  ASSERT_EQ(call(vector(x.data(), 1), 1, nullptr), SDLC_OK) << error();
  EXPECT_EQ(counters().device, 1);
  EXPECT_EQ(counters().input_bytes, 8 + kMatrixBytes);
}

TEST_P(Offloading, LeavesResultsOnTheDeviceBeyondTheirContext) {
  Numbers x = counting(700);
  Result head({nullptr, onGpu(1)}), same({nullptr, onGpu(1)});
  ASSERT_EQ(call(vector(x.data(), 700), 9, &head, &same), SDLC_OK) << error();
  EXPECT_EQ(counters().result_bytes, 0);
  EXPECT_EQ(head.dl_tensor.device.device_id, 1);
  context = std::make_unique<sdlc_context>(1);
  EXPECT_EQ(fetched(head.dl_tensor), counting(9));
  EXPECT_EQ(fetched(same.dl_tensor), x);
  EXPECT_EQ(counters().input_bytes, 0);
  std::thread([&] { head.deleter(&head); }).join();
  ASSERT_EQ(call(same.dl_tensor, 2, &head), SDLC_OK) << error();
  EXPECT_EQ(head.dl_tensor.device.device_type, onGpu(1).device_type);
}

TEST_P(Offloading, WritesIntoDeviceBuffersThatOverlapAnInput) {
  Numbers x = counting(8);
  Result whole({nullptr, onGpu(0)}), same;
  ASSERT_EQ(call(vector(x.data(), 8), 8, &whole), SDLC_OK) << error();
  auto *first = static_cast<double *>(whole.dl_tensor.data);
  Result front(vector(first, 3, 0));
  ASSERT_EQ(call(vector(first + 1, 4, 0), 3, &front, &same), SDLC_OK) << error();
  EXPECT_EQ(same.numbers(), (Numbers{2, 3, 4, 5}));
  EXPECT_EQ(fetched(whole.dl_tensor), (Numbers{2, 3, 4, 4, 5, 6, 7, 8}));
}

TEST_P(Offloading, RefusesWrongDeviceTensorsAndWritesNothing) {
  Numbers x = counting(8), wrong(3);
  Result whole({nullptr, onGpu(0)});
  ASSERT_EQ(call(vector(x.data(), 8), 8, &whole), SDLC_OK) << error();
  auto *first = static_cast<double *>(whole.dl_tensor.data);
  const auto refusal = [&](const DLTensor &input, const DLTensor &head, const DLTensor &same) {
    Result a(head), b(same);
    EXPECT_EQ(call(input, 2, &a, &b), SDLC_INVALID_ARGUMENT);
    EXPECT_TRUE(a.deleter == nullptr && b.deleter == nullptr);
    return error();
  };
  int64_t stride = 2;
  DLTensor strided = vector(first, 4, 0), foreign = strided;
  strided.strides = &stride;
  foreign.device.device_type = isAmd(GetParam()) ? kDLCUDA : kDLROCM;
  const DLTensor tail = vector(first + 4, 4, 0);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "without gaps", refusal(strided, kNew, kNew));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "this kernel takes kDLCPU and", refusal(foreign, kNew, kNew));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "not in that GPU's memory", refusal(vector(x.data(), 8, 0), kNew, kNew));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "not in that GPU's memory", refusal(vector(first, 8, 1), kNew, kNew));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "a call uses one GPU", refusal(tail, {nullptr, onGpu(1)}, kNew));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "overlap", refusal(tail, vector(first, 2, 0), vector(first + 1, 4, 0)));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "has shape [4]",
                      refusal(tail, vector(first, 2, 0), vector(wrong.data(), 3)));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "has shape [2]", refusal(tail, vector(first, 3, 0), kNew));
  EXPECT_EQ(fetched(whole.dl_tensor), x);
  EXPECT_EQ(sdlc_set_option(context.get(), "device", "one"), SDLC_INVALID_ARGUMENT);
  ASSERT_EQ(sdlc_set_option(context.get(), "device", "2"), SDLC_OK);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "the option device is 2", refusal(tail, kNew, kNew));
  EXPECT_EQ(call(vector(x.data(), 8), 1, nullptr), SDLC_ERROR);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "there is no GPU 2", error());
}

TEST_P(Offloading, FollowsWorkThatIsQueuedOnTheCallersStream) {
  Session session(GetParam(), 0);
  const Session::Current current(session);
  const auto stream = session.newStream();
  for (const bool isDefault : {true, false}) {
    const auto memory = session.own(session.allocate(16), session.driver.free);
    ASSERT_EQ(session.driver.fill(memory.get(), 0, 16, isDefault ? nullptr : stream.get()), driver::kSuccess);
    if (!isDefault)
      sdlc_set_stream(context.get(), stream.get());
    EXPECT_EQ(fetched(vector(memory.get(), 2, 0)), (Numbers{0, 0}));
  }
}

TEST_P(Offloading, FreesMemoryOnlyAfterItsQueuedUses) {
  Device device(GetParam(), 0);
  const Device::Call call(device);
  const Scratch<int32_t> kept(device, 1);
  {
    const Scratch<int32_t> passing(device, 1000);
    device.fill(passing.data(), 1, 4);
    device.copy(kept.data(), passing.data(), 4);
  }
  device.trim();
  EXPECT_EQ(device.read(kept.data()), 0x01010101);
}

TEST_P(Offloading, StreamsAnInputThatDoesNotFit) {
  Numbers x = counting(kMemoryBytes / 4);
  for (const int start : {0, 1}) { // The second is not aligned, and so is copied.
    Result head;
    ASSERT_EQ(call(vector(x.data() + start, std::ssize(x) - start), 2, &head), SDLC_OK) << error();
    EXPECT_EQ(head.numbers(), (Numbers{1.0 + start, 2.0 + start}));
    EXPECT_EQ(counters().streamed_bytes, 8 * (std::ssize(x) - start));
  }
}

TEST_P(Offloading, SaysHowMuchMemoryAResultNeedsAndGoesOn) {
  Numbers x = counting(kMemoryBytes / 4);
  const DLTensor input = vector(x.data(), std::ssize(x));
  EXPECT_EQ(call(input, std::ssize(x), nullptr), SDLC_ERROR);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "an array needs 2.0 MiB (2097152 bytes)", error());
  // Each needs the room of the one before. The last fits only at its exact size.
  for (const int64_t percent : {55, 70, 95}) {
    Result head;
    ASSERT_EQ(call(input, kMemoryBytes / 800 * percent, &head), SDLC_OK) << error();
    EXPECT_EQ(head.numbers(), counting(kMemoryBytes / 800 * percent));
  }
}

INSTANTIATE_TEST_SUITE_P(Simulators, Offloading, testing::Values(Platform::CudaSimulator, Platform::HipSimulator));

TEST(Binaries, AreChosenByChip) {
  using Names = std::vector<std::string>;
  const Binary all[] = {{"compute_80"}, {"sm_80"}, {"sm_90"}, {"gfx90a"}, {"gfx942"}};
  const auto chosen = [&](const char *chip) {
    Names names;
    for (const Binary *binary : binariesFor({Platform::Cuda, std::size(all), all}, chip))
      names.emplace_back(binary->chip);
    return names;
  };
  EXPECT_EQ(chosen("sm_90"), (Names{"sm_90", "compute_80"}));
  EXPECT_EQ(chosen("sm_89"), (Names{"sm_80", "compute_80"}));
  EXPECT_EQ(chosen("sm_120"), (Names{"compute_80"}));
  EXPECT_EQ(chosen("gfx942"), (Names{"gfx942"}));
  EXPECT_EQ(chosen("sm_75"), (Names{}));
  EXPECT_EQ(chosen("gfx908"), (Names{}));
}

} // namespace
} // namespace sdlc::rt::gpu
