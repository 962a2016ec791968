#pragma once

#include "runtime/api/context.h"
#include "runtime/gpu/device.h"

#include <deque>

namespace sdlc::rt::gpu {

/// The arguments and results of a C call that lie in device memory. runtime/api checks them as it does the host's,
/// through copies of their descriptions, and never touches their elements.
class DeviceTensors {
public:
  DeviceTensors(const sdlc_kernel &kernel, Platform platform, const void *const *inputs, void *const *outputs);
  DeviceTensors(const DeviceTensors &) = delete;
  ~DeviceTensors();

  /// The GPU that they all name, or -1 if there are none.
  int number() const { return named; }
  const void *const *inputs() const { return relabelledInputs.data(); }
  void *const *outputs() const { return relabelledOutputs.data(); }
  /// With null for each result on the device.
  void *const *hostOutputs() const { return outputsOnHost.data(); }
  bool isOnDevice(int input) const { return relabelledInputs[input] != givenInputs[input]; }

  /// Refuses addresses that are not the GPU's, and buffers that overlap.
  void check(const sdlc_context &context, const Device &device) const;
  /// Takes hold of the results that stay on the device. Nothing of the caller's is written yet.
  void take(Device &device, const Slot *results);
  void deliver(Device &device);

private:
  struct Owned;
  struct Result {
    int number;
    std::unique_ptr<Owned> owned;
  };
  bool claims(const DLTensor &tensor, const char *name);
  DLManagedTensor *relabelled(const DLTensor &tensor, const sdlc_parameter &parameter);

  const sdlc_kernel &kernel;
  const DLDeviceType type;
  const void *const *givenInputs;
  void *const *givenOutputs;
  int named = -1;
  std::deque<std::pair<DLManagedTensor, const sdlc_parameter *>> descriptions;
  std::vector<const void *> relabelledInputs;
  std::vector<void *> relabelledOutputs, outputsOnHost;
  std::vector<Result> taken;
};

} // namespace sdlc::rt::gpu
