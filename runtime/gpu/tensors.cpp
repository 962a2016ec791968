#include "runtime/gpu/tensors.h"

#include "runtime/api/invoke.h"
#include "runtime/api/results.h"
#include "runtime/api/slots.h"
#include "runtime/gpu/driver.h"

namespace sdlc::rt::gpu {
namespace {

bool isDense(const sdlc_parameter &parameter) { return parameter.rank > 0 && !parameter.sparse; }

} // namespace

/// What the `manager_ctx` of a result on the device points to.
struct DeviceTensors::Owned {
  Memory memory;
  std::vector<int64_t> shape;

  /// Leaves a tensor that asks for a new result on the same GPU.
  static void release(DLManagedTensor *self) {
    delete static_cast<Owned *>(self->manager_ctx);
    *self = {{nullptr, self->dl_tensor.device}};
  }
};

DeviceTensors::DeviceTensors(const sdlc_kernel &kernel, Platform platform, const void *const *inputs,
                             void *const *outputs)
    : kernel(kernel), type(isAmd(platform) ? kDLROCM : kDLCUDA), givenInputs(inputs), givenOutputs(outputs),
      relabelledInputs(inputs, inputs + kernel.input_count), relabelledOutputs(outputs, outputs + kernel.output_count),
      outputsOnHost(relabelledOutputs) {
  for (int k = 0; k < kernel.input_count; ++k) {
    const auto *tensor = static_cast<const DLTensor *>(inputs[k]);
    if (isDense(kernel.inputs[k]) && tensor != nullptr && claims(*tensor, kernel.inputs[k].name))
      relabelledInputs[k] = &relabelled(*tensor, kernel.inputs[k])->dl_tensor;
  }
  for (int k = 0; k < kernel.output_count; ++k) {
    const sdlc_parameter &parameter = kernel.outputs[k];
    const auto *tensor = static_cast<const DLManagedTensor *>(outputs[k]);
    if (!isDense(parameter) || tensor == nullptr || !claims(tensor->dl_tensor, parameter.name))
      continue;
    outputsOnHost[k] = nullptr;
    if (destinationOf(parameter, tensor) != nullptr)
      relabelledOutputs[k] = relabelled(tensor->dl_tensor, parameter);
  }
}

DeviceTensors::~DeviceTensors() = default;

bool DeviceTensors::claims(const DLTensor &tensor, const char *name) {
  const int32_t given = deviceTypeOf(tensor);
  if (given == (type == kDLCUDA ? kDLROCM : kDLCUDA) || given == kDLCUDAManaged)
    refuse("{} is on device type {}; this kernel takes kDLCPU and {}", name, given,
           type == kDLCUDA ? "kDLCUDA" : "kDLROCM");
  if (given != type)
    return false;
  if (tensor.device.device_id < 0)
    refuse("{} has the device_id {}; GPUs are counted from 0", name, tensor.device.device_id);
  if (named >= 0 && tensor.device.device_id != named)
    refuse("{} is on GPU {}, but an earlier tensor is on GPU {}; a call uses one GPU", name, tensor.device.device_id,
           named);
  named = tensor.device.device_id;
  return true;
}

DLManagedTensor *DeviceTensors::relabelled(const DLTensor &tensor, const sdlc_parameter &parameter) {
  DLManagedTensor &copy = descriptions.emplace_back(DLManagedTensor{tensor}, &parameter).first;
  copy.dl_tensor.device = {kDLCPU, 0};
  if (!Tensor(&copy.dl_tensor, parameter).isPacked())
    refuse("{} is in device memory, so it must be row-major without gaps, and aligned to its elements; copy it",
           parameter.name);
  return &copy;
}

void DeviceTensors::check(const sdlc_context &context, const Device &device) const {
  const driver::Driver &driver = device.driver();
  for (const auto &[description, parameter] : descriptions) {
    const Tensor tensor(&description.dl_tensor, *parameter);
    const auto isOwn = [&](char *address) {
      int owner = -1;
      return driver.succeeds(driver.pointerAttribute(&owner, driver::kPointerDevice, address)) && owner == named;
    };
    if (tensor.bytes() > 0 && !(isOwn(tensor.data()) && isOwn(tensor.data() + tensor.bytes() - 1)))
      refuse("{} claims to be on GPU {}, but its elements are not in that GPU's memory", parameter->name, named);
  }
  checkDestinations(context, kernel, relabelledOutputs.data());
}

void DeviceTensors::take(Device &device, const Slot *slots) {
  for (int k = 0; k < kernel.output_count; slots += slotCount(kernel.outputs[k++])) {
    if (outputsOnHost[k] == givenOutputs[k])
      continue;
    const sdlc_parameter &parameter = kernel.outputs[k];
    const std::span shape(&slots[1].i64, parameter.rank);
    // An input, or a buffer that another result shares, is copied.
    Buffer *buffer = slots[0].buffer;
    auto owned = std::make_unique<Owned>(Owned{{}, {shape.begin(), shape.end()}});
    if (buffer->references == 1) {
      owned->memory = device.pool().detach(buffer);
    } else {
      const int64_t bytes = denseBytes(parameter, slots);
      owned->memory = device.allocate(bytes);
      device.copy(owned->memory.data(), buffer->data, bytes);
    }
    taken.push_back({k, std::move(owned)});
  }
}

void DeviceTensors::deliver(Device &device) {
  for (const auto &[k, owned] : taken) {
    if (const DLTensor *given = destinationOf(kernel.outputs[k], relabelledOutputs[k])) {
      const Tensor destination(given, kernel.outputs[k]);
      device.copy(destination.data(), owned->memory.data(), destination.bytes());
    }
  }
  device.synchronize();
  for (auto &[k, owned] : taken) {
    const sdlc_parameter &parameter = kernel.outputs[k];
    if (destinationOf(parameter, relabelledOutputs[k]) != nullptr)
      continue;
    Owned *handed = owned.release();
    *static_cast<DLManagedTensor *>(givenOutputs[k]) = {
        {handed->memory.data(), {type, named}, parameter.rank, parameter.dtype, handed->shape.data(), nullptr, 0},
        handed,
        Owned::release};
  }
}

} // namespace sdlc::rt::gpu
