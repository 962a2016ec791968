// A fixture that uses one simulator through its driver's calls alone.
#pragma once

#include "runtime/gpu/driver.h"
#include "runtime/gpu/simulator/extensions.h"
#include "runtime/gpu/workspace.h"

#include <gtest/gtest.h>

#include <dlfcn.h>

#include <cstdlib>
#include <vector>

extern "C" const sdlc::rt::gpu::Image sdlc_unit_simulator_probes, sdlc_unit_simulator_math;

namespace sdlc::rt::gpu {

class Simulated : public testing::Test {
protected:
  void SetUp() override {
    restart({});
    enter(0);
    api.createStream(&stream, driver::kNonBlockingStream);
    load(sdlc_unit_simulator_probes);
    workspace = upload(std::vector<Workspace>(1));
  }
  void TearDown() override {
    restart({});
    for (void *address : owned)
      api.free(address);
    leave();
  }

  /// With these values of the environment's variables, and the usual ones of the others.
  void restart(const std::vector<std::pair<const char *, std::string>> &settings) const {
    for (const auto &[name, value] : settings)
      setenv(name, value.c_str(), 1);
    reinterpret_cast<decltype(&sdlc_sim_restart)>(dlsym(api.library, "sdlc_sim_restart"))();
    for (const auto &[name, value] : settings)
      unsetenv(name);
  }
  void reseed(int seed) const { restart({{"SDLC_SIM_SEED", std::to_string(seed)}}); }

  void enter(int device) const {
    driver::CudaContext context = nullptr;
    if (amd)
      api.selectDevice(device);
    else
      api.retainContext(&context, device), api.pushContext(context);
  }
  void leave() const { amd ? api.selectDevice(0) : api.popContext(nullptr); }

  void load(const Image &image) { api.check(api.loadModule(&module, image.binaries[0].bytes), "load a module"); }

  template <class T> T *allocate(size_t count) {
    api.check(api.allocate(&owned.emplace_back(), count * sizeof(T)), "allocate");
    return static_cast<T *>(owned.back());
  }
  template <class T> T *upload(const std::vector<T> &values) {
    T *array = allocate<T>(values.size());
    api.check(api.copyToDevice(array, values.data(), values.size() * sizeof(T), stream), "upload");
    api.check(api.synchronizeStream(stream), "upload");
    return array;
  }
  template <class T> std::vector<T> download(T *array, size_t count) const {
    std::vector<T> values(count);
    api.check(api.copyToHost(values.data(), array, count * sizeof(T), stream), "download");
    return values;
  }

  driver::Function find(const std::string &kernel) const {
    driver::Function function = nullptr;
    api.check(api.getFunction(&function, module, kernel.c_str()), "find a kernel");
    return function;
  }
  /// Cooperatively if `together`.
  template <class... Arguments>
  driver::Status launch(const std::string &kernel, unsigned blocks, Arguments... arguments) {
    int64_t number = 1;
    void *parameters[] = {&workspace, &number, &arguments...};
    return together ? api.launchTogether(find(kernel), blocks, 1, 1, threads, 1, 1, 0, stream, parameters)
                    : api.launch(find(kernel), blocks, 1, 1, threads, 1, 1, 0, stream, parameters, nullptr);
  }

  /// Whether the call, or else the stream's work, fails with all these words. The device then works again.
  testing::AssertionResult fails(driver::Status status, std::initializer_list<const char *> words) const {
    if (status == driver::kSuccess)
      status = api.synchronizeStream(stream);
    const std::string text = api.describe(status);
    restart({});
    for (const char *word : words)
      if (text.find(word) == std::string::npos)
        return testing::AssertionFailure() << text;
    return testing::AssertionSuccess();
  }

  const Platform platform = sdlc_unit_simulator_probes.platform;
  const driver::Driver &api = driver::Driver::of(platform);
  const bool amd = isAmd(platform);
  const int lanes = amd ? 64 : 32;
  driver::Stream stream = nullptr;
  driver::Module module = nullptr;
  Workspace *workspace = nullptr;
  bool together = false;
  unsigned threads = kBlockThreads;
  std::vector<void *> owned;
};

} // namespace sdlc::rt::gpu
