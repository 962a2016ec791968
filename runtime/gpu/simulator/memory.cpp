#include "runtime/gpu/simulator/memory.h"

#include "runtime/gpu/simulator/settings.h"

#include <cstdlib>
#include <cstring>
#include <map>

namespace sdlc::rt::gpu::simulator {
namespace {

using Kind = Region::Kind;

/// What both vendors promise of an allocation.
constexpr uint64_t kAlignment = 256;
constexpr uint64_t kFirstAllocation = kImplicitArgumentsRegion + 1;
constexpr uint16_t kAllDevices = 0xffff;

int64_t usedBytes[kMaxDevices];

struct Pinned {
  uint64_t bytes;
  bool owned;
  Region *mapping;
};
/// By address. Never destroyed, since a program may free memory while it exits.
auto &pinned = *new std::map<uintptr_t, Pinned>;

/// Regions take turns, so that a stale address stays invalid for as long as possible.
Region &newRegion(uint64_t offset) {
  static uint64_t turn = 0;
  for (uint64_t tries = kFirstAllocation; tries < kRegionCount; ++tries) {
    const uint64_t number = kFirstAllocation + turn++ % (kRegionCount - kFirstAllocation);
    if (regions[number].kind == Kind::Unused || regions[number].kind == Kind::Freed)
      return regions[number] = {.first = regionAddress(number, kAlignment) + offset};
  }
  refuse(Status::OutOfMemory, "the simulator holds at most {} allocations", kRegionCount - kFirstAllocation);
}

void retire(Region &region) {
  region.kind = Kind::Freed;
  region.bytes = 0;
}

/// Whether the address was derived from the region's.
bool belongs(uint64_t address, const Region &region) {
  return region.kind != Kind::Unused && (address ^ region.first) >> kRegionShift == 0;
}

std::string nameOf(const Region &region) {
  if (region.kind != Kind::Variable)
    return region.kind == Kind::Mapped ? "mapped host memory" : "an allocation";
  constexpr const char *kSpaces[] = {"the global variable ", "the constant ", "the shared variable ",
                                     "a local variable"};
  return kSpaces[static_cast<int>(region.space)] + std::string(region.name);
}

auto pinnedAround(uintptr_t address) {
  auto found = pinned.upper_bound(address);
  if (found == pinned.begin())
    return pinned.end();
  --found;
  return address - found->first < found->second.bytes ? found : pinned.end();
}

bool overlapsPinned(uintptr_t address, uint64_t bytes) {
  const auto later = pinned.lower_bound(address);
  return pinnedAround(address) != pinned.end() || (later != pinned.end() && later->first - address < bytes);
}

} // namespace

std::string describeFault(uint64_t address, uint64_t bytes, uint64_t alignment, bool writes, int device) {
  const Region &region = regionOf(address);
  if (!belongs(address, region))
    return fmt::format("{} bytes at {:#x}, which is not device memory", bytes, address);
  if (region.kind == Kind::Freed)
    return fmt::format("{} bytes of memory that has been freed", bytes);
  const std::string place = fmt::format("{} bytes at offset {} of {} ({} bytes)", bytes,
                                        static_cast<int64_t>(address - region.first), nameOf(region), region.bytes);
  if (!region.holds(address, bytes))
    return place + ", out of bounds";
  if (address % alignment != 0)
    return fmt::format("{}, not aligned to {} bytes", place, alignment);
  if ((region.readers >> device & 1) == 0)
    return fmt::format("{}, which belongs to device {}", place, region.device);
  return place + ", which is read-only";
}

char *hostAddress(uint64_t address, uint64_t bytes, bool writes, int device, const char *what) {
  const Region &region = regionOf(address);
  if (!region.holds(address, bytes) || ((writes ? region.writers : region.readers) >> device & 1) == 0)
    refuse(Status::IllegalAddress, "{} {} {}", what, writes ? "writes" : "reads",
           describeFault(address, bytes, 1, writes, device));
  return reinterpret_cast<char *>(region.host + (address - region.first));
}

Region &allocationHolding(uint64_t address, uint64_t bytes) {
  Region &region = regionOf(address);
  const uint64_t offset = address - region.first;
  if ((region.kind != Kind::Allocation && region.kind != Kind::Mapped) || offset >= region.capacity ||
      bytes > region.capacity - offset)
    refuse(Status::InvalidValue, "the call names {}", describeFault(address, bytes, 1, false, region.device));
  return region;
}

void poison(void *memory, uint64_t bytes) {
  constexpr uint32_t kWord = 0xfff7a5a5;
  constexpr uint32_t kPattern[] = {kWord, kWord, kWord, kWord};
  constexpr uint64_t kStep = sizeof kPattern;
  auto *next = static_cast<char *>(memory);
  for (; bytes >= kStep; bytes -= kStep, next += kStep)
    std::memcpy(next, kPattern, kStep);
  if (bytes > 0)
    std::memcpy(next, kPattern, bytes);
}

int64_t freeBytes(int device) { return std::max<int64_t>(0, settings.memoryBytes - usedBytes[device]); }

uint64_t allocate(int device, uint64_t bytes) {
  if (bytes > static_cast<uint64_t>(freeBytes(device)))
    refuse(Status::OutOfMemory, "out of memory: {} bytes are wanted and {} are free", bytes, freeBytes(device));
  Region &region = newRegion(0);
  void *host = std::malloc(bytes);
  if (!host)
    refuse(Status::OutOfMemory, "out of memory: the host has no {} bytes for the simulated device", bytes);
  poison(host, bytes);
  usedBytes[device] += bytes;
  region.bytes = region.capacity = bytes;
  region.host = reinterpret_cast<uintptr_t>(host);
  region.readers = region.writers = 1 << device;
  region.kind = Kind::Allocation;
  region.device = device;
  return region.first;
}

void release(uint64_t address) {
  Region &region = regionOf(address);
  if (region.kind != Kind::Allocation || address != region.first)
    refuse(Status::InvalidValue, "{:#x} is not the start of a live allocation", address);
  std::free(reinterpret_cast<void *>(region.host));
  usedBytes[region.device] -= region.capacity;
  retire(region);
}

void pin(void *host, uint64_t bytes, Pinning how) {
  const auto address = reinterpret_cast<uintptr_t>(host);
  if (!host || bytes == 0 || belongs(address, regionOf(address)))
    refuse(Status::InvalidValue, "{} bytes at {} cannot be pinned", bytes, host);
  if (overlapsPinned(address, bytes))
    refuse(Status::AlreadyRegistered, "some of the {} bytes at {} are pinned already", bytes, host);
  Region *mapping = nullptr;
  if (how.mapped) {
    mapping = &newRegion(address % kAlignment);
    mapping->bytes = mapping->capacity = bytes;
    mapping->host = address;
    mapping->readers = kAllDevices;
    mapping->writers = how.readOnly ? 0 : kAllDevices;
    mapping->kind = Kind::Mapped;
  }
  pinned[address] = {bytes, how.owned, mapping};
}

void unpin(void *host, bool owned) {
  const auto found = pinned.find(reinterpret_cast<uintptr_t>(host));
  if (found == pinned.end() || found->second.owned != owned)
    refuse(owned ? Status::InvalidValue : Status::NotRegistered, "{} is not the start of {} memory", host,
           owned ? "allocated pinned" : "registered");
  if (found->second.mapping)
    retire(*found->second.mapping);
  pinned.erase(found);
}

bool isPinned(const void *host, uint64_t bytes) {
  const auto address = reinterpret_cast<uintptr_t>(host);
  if (belongs(address, regionOf(address)))
    refuse(Status::InvalidValue, "{} is device memory where the host's is wanted", host);
  const auto found = pinnedAround(address);
  if (found != pinned.end() && bytes > found->second.bytes - (address - found->first))
    refuse(Status::InvalidValue, "only some of the {} bytes at {} are pinned", bytes, host);
  return found != pinned.end();
}

uint64_t mappedAddress(const void *host) {
  const auto address = reinterpret_cast<uintptr_t>(host);
  const auto found = pinnedAround(address);
  if (found == pinned.end() || !found->second.mapping)
    refuse(Status::InvalidValue, "{} is not mapped host memory", host);
  return found->second.mapping->first + (address - found->first);
}

} // namespace sdlc::rt::gpu::simulator
