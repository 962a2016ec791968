#include "test/generator/on_device.h"

#include "runtime/core/error.h"
#include "runtime/gpu/arguments.h"

using namespace sdlc;

extern "C" [[gnu::visibility("default")]] generator::OnDevice sdlc_on_device;

void sdlc_on_device(const void *image, rt::Context &context, const generator::Arrays &inputs,
                    const std::function<generator::Arrays()> &schedule) {
  rt::gpu::Device device(static_cast<const rt::gpu::Image *>(image)->platform, 0);
  rt::gpu::DeviceInputs brought(device);
  const rt::gpu::Device::Call call(device);
  context.device = &device;
  std::vector<rt::gpu::ArraySlot> arrays;
  for (const auto &[slot, bytes] : inputs)
    arrays.push_back({slot, bytes});
  brought.bring(arrays);
  for (const auto &[slot, bytes] : schedule()) {
    rt::Buffer *copy = context.pool.acquire(bytes);
    device.sendInputs();
    device.returnResult(copy->data, slot->buffer->data, bytes);
    slot->buffer = copy;
  }
  device.synchronize();
}
