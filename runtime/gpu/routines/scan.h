#pragma once

#include <cstdint>

namespace sdlc::rt::gpu {

class Device;

/// Assigns sums[i] = values[0] + ... + values[i - 1] for i up to and including `count`, without waiting for the device.
/// Both are device memory, and may be the same array.
void prefixSums(Device &device, const int64_t *values, int64_t count, int64_t *sums);

} // namespace sdlc::rt::gpu
