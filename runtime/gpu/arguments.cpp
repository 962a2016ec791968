#include "runtime/gpu/arguments.h"

#include "runtime/core/memory_limit.h"

#include <algorithm>
#include <cstring>

namespace sdlc::rt::gpu {
namespace {

/// Kernels load up to this many bytes at once.
constexpr uintptr_t kAlignment = 16;
/// The part of the free memory that inputs may take. The rest is for the kernel's own arrays.
constexpr int64_t kResidentPercent = 85;

bool isAligned(const void *address) { return reinterpret_cast<uintptr_t>(address) % kAlignment == 0; }

/// The device's copy of one array of a sparse handle. Layouts are derived from `buffer`, and so last as long.
struct Resident : Derived {
  std::shared_ptr<Session> session;
  Memory memory;
  Buffer buffer;
};

Resident *residentOf(const Buffer &host, const Device &device) {
  for (const std::unique_ptr<Derived> &derived : host.derived)
    if (auto *kept = dynamic_cast<Resident *>(derived.get()); kept != nullptr && kept->session == device.session())
      return kept;
  return nullptr;
}

/// A sparse matrix's layout takes about as much room again.
int64_t roomFor(const ArraySlot &array) { return array.isSparse ? 2 * array.bytes : array.bytes; }

} // namespace

void DeviceInputs::bring(std::vector<ArraySlot> arrays) {
  const auto replace = [&](const ArraySlot &array, Buffer *buffer) {
    if (!array.isOnDevice)
      origins.emplace_back(buffer, array.slot->buffer);
    array.slot->buffer = buffer;
  };
  std::erase_if(arrays, [&](const ArraySlot &array) {
    const bool isThere = array.isOnDevice || residentOf(*array.slot->buffer, device) != nullptr;
    if (isThere)
      replace(array, array.isOnDevice ? aligned(array) : resident(array));
    return isThere;
  });
  std::ranges::stable_sort(arrays, std::greater(), &ArraySlot::bytes);
  const size_t streamedCount = countStreamed(arrays);
  // Keeping a sparse matrix sends all inputs that wait, so those come first.
  for (const bool sparse : {true, false})
    for (size_t k = 0; k < arrays.size(); ++k)
      if (const ArraySlot &array = arrays[k]; array.isSparse == sparse)
        replace(array, k < streamedCount ? streamed(array) : sparse ? resident(array) : copied(array));
}

size_t DeviceInputs::countStreamed(std::span<const ArraySlot> arrays) {
  const int64_t percent = device.tuning("RESIDENT_PERCENT", kResidentPercent, 0, 100);
  int64_t needed = 0;
  for (const ArraySlot &array : arrays)
    needed += roomFor(array);
  const auto allowed = [&](int64_t bytes) { return bytes / 100 * percent; };
  // Small calls do not ask the driver.
  if (needed <= allowed(device.properties().memoryBytes / 256) ||
      needed <= allowed(device.session()->freeBytes() + device.pool().idleSize()))
    return 0;
  device.trim();
  size_t count = 0;
  for (const int64_t room = allowed(device.session()->freeBytes()); needed > room; ++count)
    needed -= roomFor(arrays[count]);
  return count;
}

Buffer *DeviceInputs::origin(const Buffer *buffer) const {
  const auto found = std::ranges::find(origins, buffer, [](const auto &pair) { return pair.first; });
  return found != origins.end() ? found->second : nullptr;
}

Buffer *DeviceInputs::borrow(void *address) {
  Buffer &buffer = borrowed.emplace_back(Buffer::borrow(address));
  device.pool().renew(&buffer);
  return &buffer;
}

Buffer *DeviceInputs::aligned(const ArraySlot &array) {
  void *given = array.slot->buffer->data;
  if (array.bytes > 0 && isAligned(given))
    return borrow(given);
  void *copy = device.acquire(array.bytes)->data;
  device.copy(copy, given, array.bytes);
  return borrow(copy);
}

Buffer *DeviceInputs::copied(const ArraySlot &array) {
  void *copy = device.acquire(array.bytes)->data;
  device.receiveInput(copy, array.slot->buffer->data, array.bytes);
  return borrow(copy);
}

Buffer *DeviceInputs::resident(const ArraySlot &array) {
  Buffer &host = *array.slot->buffer;
  Resident *kept = residentOf(host, device);
  if (kept == nullptr) {
    std::erase_if(host.derived, [](const auto &derived) { return dynamic_cast<Resident *>(derived.get()) != nullptr; });
    auto made = std::make_unique<Resident>();
    made->session = device.session();
    made->memory = device.allocate(array.bytes);
    made->buffer = Buffer::borrow(made->memory.data());
    device.pool().renew(&made->buffer);
    device.receiveInput(made->memory.data(), host.data, array.bytes);
    device.sendInputs(); // A later call relies on the copy, even if this one never needs it.
    kept = made.get();
    host.derived.push_back(std::move(made));
  }
  kept->buffer.references = Buffer::kBorrowed;
  return &kept->buffer;
}

// Kernels read it across the bus, tile by tile. The driver may refuse to lock the caller's own pages, as where two
// inputs share one, and then they read a locked copy.
Buffer *DeviceInputs::streamed(const ArraySlot &array) {
  const Session &session = *device.session();
  const driver::Driver &driver = session.driver;
  void *host = array.slot->buffer->data;
  const auto locks = [&](unsigned flags) {
    return driver.succeeds(driver.registerHost(host, array.bytes, driver::kRegisterMapped | flags));
  };
  if (isAligned(host) && (locks(0) || (!isAmd(driver.platform) && locks(driver::kCudaRegisterReadOnly)))) {
    locked.push_back(session.own(host, driver.unregisterHost));
  } else {
    requireRoom(array.bytes);
    host = std::memcpy(locked.emplace_back(session.newPinned(array.bytes, driver::kAllocateMapped)).get(), host,
                       array.bytes);
  }
  driver::Address address = nullptr;
  driver.check(driver.mappedAddress(&address, host, 0), "map an input into the GPU's address space");
  device.counters.streamedBytes += array.bytes;
  return borrow(address);
}

} // namespace sdlc::rt::gpu
