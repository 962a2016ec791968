#pragma once

#include "runtime/api/context.h"
#include "runtime/gpu/session.h"

#include <deque>
#include <span>

namespace sdlc::rt::gpu {

/// An array that a call takes or gives: a dense one, or a part of a sparse matrix.
struct ArraySlot {
  Slot *slot; ///< Holds its buffer.
  int64_t bytes;
  bool isSparse = false;
  bool isOnDevice = false;
};

/// A call's inputs on the device. It must outlast the Device::Call.
class DeviceInputs {
public:
  explicit DeviceInputs(Device &device) : device(device) {}

  /// Puts a borrowed buffer that kernels can read in the place of each.
  void bring(std::vector<ArraySlot> arrays);
  /// The host's buffer that `buffer` stands for, or null.
  Buffer *origin(const Buffer *buffer) const;

private:
  /// How many of `arrays`, which are sorted by falling size, must stay on the host.
  size_t countStreamed(std::span<const ArraySlot> arrays);
  Buffer *borrow(void *address);
  Buffer *aligned(const ArraySlot &array);
  Buffer *streamed(const ArraySlot &array);
  Buffer *resident(const ArraySlot &array);
  Buffer *copied(const ArraySlot &array);

  Device &device;
  std::vector<Session::Owned<void *>> locked;
  std::deque<Buffer> borrowed;
  std::vector<std::pair<const Buffer *, Buffer *>> origins;
};

} // namespace sdlc::rt::gpu
