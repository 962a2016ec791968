// The devices' address space, and the host's pinned memory. program.h says what a device address holds.
#pragma once

#include "runtime/gpu/simulator/program.h"

#include <string>

namespace sdlc::rt::gpu::simulator {

struct Region {
  enum class Kind : int8_t { Unused, Allocation, Mapped, Freed, Variable };

  uint64_t first; ///< The device address of its first byte.
  uint64_t bytes; ///< In bounds.
  /// The host's address, or for a shared or private variable, its offset in its block's or thread's memory.
  uintptr_t host;
  uint16_t readers, writers; ///< A bit for each device.
  Space space : 8;
  Kind kind;
  int8_t device;
  uint64_t capacity;
  const char *name;

  bool holds(uint64_t address, uint64_t count) const {
    return address - first < bytes && count <= bytes - (address - first);
  }
};

/// After a program's variables come two regions that describe a launch, and then the allocations.
constexpr uint64_t kDispatchRegion = kMaxVariables, kImplicitArgumentsRegion = kMaxVariables + 1;

inline Region regions[kRegionCount];

inline Region &regionOf(uint64_t address) { return regions[(address >> kRegionShift) % kRegionCount]; }

/// Why `device` may not touch that range, as the end of a sentence that starts with "reads" or "writes".
std::string describeFault(uint64_t address, uint64_t bytes, uint64_t alignment, bool writes, int device);
/// The host's address of a range of global memory, for the copy or other work that `what` names.
char *hostAddress(uint64_t address, uint64_t bytes, bool writes, int device, const char *what);
/// The allocation or mapped memory that a range lies in, whatever part of it a pool has handed out.
Region &allocationHolding(uint64_t address, uint64_t bytes);

/// With a NaN for floats and doubles, and a large negative number for integers.
void poison(void *memory, uint64_t bytes);

uint64_t allocate(int device, uint64_t bytes);
void release(uint64_t address);
int64_t freeBytes(int device);

/// Memory of the host that copies use in place, and that kernels may use if it is mapped.
struct Pinning {
  bool owned, mapped, readOnly;
};
void pin(void *host, uint64_t bytes, Pinning how);
void unpin(void *host, bool owned);
/// Refuses a range of which only a part is pinned, as the vendors do.
bool isPinned(const void *host, uint64_t bytes);
uint64_t mappedAddress(const void *host);

} // namespace sdlc::rt::gpu::simulator
