#include "test/gpu/routines/harness.h"

#include "runtime/gpu/entry_points.h"
#include "runtime/gpu/routines/routine.h"
#include "runtime/routines/registry.h"

#include <cstring>
#include <map>
#include <optional>
#include <random>

namespace sdlc::rt::gpu {

extern "C" const Image sdlc_unit_scan;

#define SDLC_ROUTINE(name) extern "C" Routine sdlc_gpu_routine_##name;
#include "runtime/routines/routines.def"
SDLC_ROUTINE(contract)
SDLC_ROUTINE(scatter)
#undef SDLC_ROUTINE

namespace test {
namespace {

const std::map<std::string, Routine *> kRoutines{
#define SDLC_ROUTINE(name) {#name, sdlc_gpu_routine_##name},
#include "runtime/routines/routines.def"
    SDLC_ROUTINE(contract) SDLC_ROUTINE(scatter)};

std::mt19937_64 generator;
std::optional<Device> device;
int64_t callsOfLibraries = 0;

std::vector<View> viewsOf(const Arrays &arrays) {
  std::vector<View> views;
  for (const Array &array : arrays)
    views.push_back(array.view());
  return views;
}

} // namespace

Array::Array(Element element, Shape shape) : element(element), shape(std::move(shape)) {
  bytes.resize(size() * bytesOf(element));
}

Array::Array(Element element, Shape shape, const std::function<double(int64_t)> &value)
    : Array(element, std::move(shape)) {
  for (int64_t i = 0, count = size(); i < count; ++i)
    set(i, value(i));
}

Array::Array(int64_t value) : Array(Int64, {}) { *as<int64_t>() = value; }

Array Array::real(double value) {
  return {Float64, {}, [=](int64_t) { return value; }};
}

View Array::view() const {
  return {const_cast<char *>(bytes.data()), shape.data(), static_cast<int32_t>(shape.size()), element};
}

double Array::operator[](int64_t i) const {
  return withElementType(element, [&]<class T>(T) { return static_cast<double>(as<T>()[i]); });
}

void Array::set(int64_t i, double value) {
  withElementType(element, [&]<class T>(T) { as<T>()[i] = static_cast<T>(value); });
}

double uniform(int64_t) { return std::uniform_real_distribution(-1.0, 1.0)(generator); }
int64_t below(int64_t bound) { return std::uniform_int_distribution<int64_t>(0, bound - 1)(generator); }

void Routines::SetUp() {
  GetParam() == Setting::FinestGrain ? setenv("SDLC_GRAIN", "1", 1) : unsetenv("SDLC_GRAIN");
  setenv("SDLC_GPU_LIBRARIES", GetParam() == Setting::Libraries ? "1" : "0", 1);
  setenv("SDLC_GPU_LIBRARY_ORDER", "2", 1);
  generator.seed(testing::UnitTest::GetInstance()->random_seed() * GTEST_FLAG_GET(shuffle));
  callsOfLibraries = 0;
  device.emplace(sdlc_unit_scan.platform, 0);
}

void Routines::TearDown() { device.reset(); }

int64_t Routines::libraryCalls() { return callsOfLibraries; }

Arrays Routines::onDevice(const std::string &routine, const Arrays &inputs, Arrays outputs) {
  const Device::Call call(*device);
  std::vector<View> from = viewsOf(inputs), to = viewsOf(outputs);
  for (size_t i = 0; i < inputs.size(); ++i)
    if (from[i].rank > 0) {
      from[i].data = device->acquire(std::ssize(inputs[i].bytes))->data;
      device->upload(from[i].data, inputs[i].bytes.data(), std::ssize(inputs[i].bytes));
    }
  for (size_t i = 0; i < outputs.size(); ++i)
    to[i].data = device->acquire(std::ssize(outputs[i].bytes))->data;
  const Counters before = device->counters;
  kRoutines.at(routine)(from.data(), to.data(), *device);
  EXPECT_LE(device->counters.downloads.count - before.downloads.count, routine.starts_with("sparse_product") ? 2 : 0);
  callsOfLibraries += device->counters.libraryCalls;
  for (size_t i = 0; i < outputs.size(); ++i)
    device->download(outputs[i].bytes.data(), to[i].data, std::ssize(outputs[i].bytes));
  return outputs;
}

Arrays Routines::onHost(const std::string &routine, const Arrays &inputs, Arrays outputs) {
  findRoutine(routine)(viewsOf(inputs).data(), viewsOf(outputs).data(), nullptr);
  return outputs;
}

void Routines::expectNear(const Array &actual, const Array &expected, double tolerance, const std::string &what) {
  const int64_t count = expected.size(), bytes = bytesOf(expected.element);
  double largest = 0;
  for (int64_t i = 0; i < count; ++i)
    largest = std::isfinite(expected[i]) ? std::max(largest, std::abs(expected[i])) : largest;
  for (int64_t i = 0; i < count; ++i) {
    const bool same = std::memcmp(&actual.bytes[i * bytes], &expected.bytes[i * bytes], bytes) == 0;
    const bool near =
        tolerance > 0 && expected.element >= Float32 && std::abs(actual[i] - expected[i]) <= tolerance * largest;
    ASSERT_TRUE(same || near || (std::isnan(actual[i]) && std::isnan(expected[i])))
        << what << ": element " << i << " is " << actual[i] << ", not " << expected[i];
  }
}

Arrays Routines::compare(const std::string &routine, const Arrays &inputs, const Arrays &outputs, double tolerance) {
  Arrays actual = onDevice(routine, inputs, outputs);
  const Arrays expected = onHost(routine, inputs, outputs);
  for (size_t i = 0; i < outputs.size(); ++i)
    expectNear(actual[i], expected[i], tolerance, describe(routine, inputs) + ", output " + std::to_string(i));
  return actual;
}

std::string nameOf(const testing::TestParamInfo<Setting> &setting) {
  return setting.param == Setting::Usual         ? "Usual"
         : setting.param == Setting::FinestGrain ? "FinestGrain"
                                                 : "Libraries";
}

std::string describe(const std::string &routine, const Arrays &inputs) {
  constexpr const char *kNames[] = {"bool", "i32", "i64", "f32", "f64"};
  std::string text = routine;
  for (const Array &input : inputs)
    text += " " + (input.shape.empty() ? testing::PrintToString(input[0])
                                       : kNames[static_cast<int>(input.element)] + testing::PrintToString(input.shape));
  return text;
}

} // namespace test
} // namespace sdlc::rt::gpu
