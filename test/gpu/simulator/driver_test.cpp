// The simulators are as strict as the vendors' drivers may be, and as late.
#include "test/gpu/simulator/simulated.h"

#include <cmath>
#include <thread>

namespace sdlc::rt::gpu {
namespace {

class Calls : public Simulated {
protected:
  double *pinned(double value) const {
    void *memory = nullptr;
    api.check(api.allocatePinned(&memory, 8, 0), "pin memory");
    return new (memory) double(value);
  }
};

TEST_F(Calls, PoisonFreshAndReusedMemory) {
  EXPECT_TRUE(std::isnan(download(allocate<double>(3), 3)[2]));
  EXPECT_TRUE(std::isnan(download(allocate<float>(3), 3)[2]));
  double *reused = upload<double>({1, 2});
  api.reuse(reused, 8, stream);
  EXPECT_TRUE(std::isnan(download(reused, 1)[0]));
}

TEST_F(Calls, KeepTheHostOutOfDeviceMemory) {
  volatile double *array = allocate<double>(1);
  EXPECT_DEATH(*array = 1, "");
  double host = 0;
  EXPECT_TRUE(fails(api.copyToDevice(&host, &host, 8, stream), {"not device memory"}));
  EXPECT_TRUE(fails(api.copyToHost(workspace, workspace, 8, stream), {"is device memory"}));
}

TEST_F(Calls, CheckRanges) {
  auto *array = allocate<double>(4);
  EXPECT_TRUE(fails(api.fill(array + 1, 0, 32, stream), {"out of bounds"}));
  EXPECT_TRUE(fails(api.copyWithin(array + 1, array, 16, stream), {"overlap"}));
  EXPECT_TRUE(fails(api.free(array + 1), {"not the start"}));
  api.reuse(array, 8, stream);
  EXPECT_TRUE(fails(api.fill(array, 0, 16, stream), {"a fill writes", "out of bounds"}));
}

TEST_F(Calls, RunOutOfMemory) {
  restart({{"SDLC_SIM_MEMORY", "100000"}});
  allocate<char>(60000);
  void *address = nullptr;
  EXPECT_EQ(api.allocate(&address, 60000), driver::kOutOfMemory);
  api.free(owned.back());
  EXPECT_NO_THROW(allocate<char>(60000));
}

TEST_F(Calls, DeferCopiesUntilTheHostWaits) {
  double *array = allocate<double>(1), *source = pinned(1), *result = pinned(0);
  api.copyToDevice(array, source, 8, stream);
  api.copyToHost(result, array, 8, stream);
  *source = 2;
  EXPECT_EQ(*result, 0);
  api.synchronizeStream(stream);
  EXPECT_EQ(*result, 2);

  api.copyToDevice(array, source, 8, stream);
  api.freePinned(source);
  EXPECT_TRUE(fails(driver::kSuccess, {"pinned memory that has been freed"}));
}

TEST_F(Calls, OrderStreamsOnlyByEvents) {
  driver::Stream other = nullptr;
  driver::Event event = nullptr;
  api.createStream(&other, driver::kNonBlockingStream);
  api.createEvent(&event, driver::kUntimedEvent);
  for (const bool waits : {true, false}) {
    int *array = upload<int>({1});
    api.fill(array, 0, 4, other);
    api.recordEvent(event, other);
    api.fill(array, 255, 4, other);
    if (waits)
      api.awaitEvent(stream, event, 0);
    EXPECT_EQ(download(array, 1)[0], waits ? 0 : 1);
  }

  // With an even seed, the other stream overwrites what this one has yet to read.
  double *array = upload<double>({1}), *result = pinned(5);
  reseed(2);
  api.copyToHost(result, array, 8, stream);
  api.fill(array, 0, 8, other);
  api.synchronizeStream(stream);
  EXPECT_EQ(*result, 0);

  api.destroyStream(other);
  EXPECT_TRUE(fails(api.synchronizeStream(other), {"not the handle of a live stream"}));
}

TEST_F(Calls, FailForGoodAfterAKernelHas) {
  launch("trap", 1);
  const driver::Status status = api.synchronizeStream(stream);
  EXPECT_NE(status, driver::kSuccess);
  EXPECT_EQ(api.fill(workspace, 0, 8, stream), status);
  EXPECT_EQ(api.synchronizeDevice(), status);
}

TEST_F(Calls, NeedTheirDeviceToBeCurrent) {
  restart({{"SDLC_SIM_DEVICES", "2"}});
  enter(1);
  const driver::Status status = api.fill(workspace, 0, 8, stream);
  leave();
  EXPECT_TRUE(fails(status, {"not the current one"}));
  std::thread([&] { EXPECT_EQ(api.fill(workspace, 0, 8, stream) == driver::kSuccess, amd); }).join();
}

TEST_F(Calls, LoadOnlyTheirOwnModules) {
  EXPECT_TRUE(fails(api.loadModule(&module, ".version 7.8\n.target sm_80"), {"not built for"}));
  driver::Function function = nullptr;
  EXPECT_TRUE(fails(api.getFunction(&function, module, "absent"), {"no kernel absent"}));
}

} // namespace
} // namespace sdlc::rt::gpu
