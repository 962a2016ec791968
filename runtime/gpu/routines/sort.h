#pragma once

#include "runtime/gpu/routines/numbers.h"

namespace sdlc::rt::gpu {

class Device;

/// Sorts `count` integers stably by their low `bits` bits, as unsigned numbers, without waiting for the device. Assigns
/// the keys in order to `sorted`, and their old positions to `order`; either may be null, and neither may be `keys`.
/// All are device memory. Time grows with `bits`.
void sortByKey(Device &device, Numbers keys, int64_t count, int bits, void *sorted, int64_t *order);

inline void sortByKey(Device &device, const int64_t *keys, int64_t count, int bits, int64_t *sorted, int64_t *order) {
  sortByKey(device, {const_cast<int64_t *>(keys), sizeof *keys, false}, count, bits, sorted, order);
}

} // namespace sdlc::rt::gpu
