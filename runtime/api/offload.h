#pragma once

#include "runtime/api/context.h"

#include <functional>

namespace sdlc::rt {

/// How a kernel that was built for a GPU is called. Its description points to this, so that only its program links
/// runtime/gpu.
struct Offload {
  /// Opens the context's GPU and loads the kernel, as the first call would.
  void (*prepare)(sdlc_context &context, const sdlc_kernel &kernel);
  /// As `rt::invoke`, but tensors may be in device memory too.
  void (*invoke)(sdlc_context &context, const sdlc_kernel &kernel, const void *const *inputs, void *const *outputs);
  /// Runs `body` with the arrays of `inputs` moved to the device, and then moves those of `outputs` to the host. Before
  /// and after `body`, the slots must hold the extents of what their buffers hold; a sparse matrix needs only its rows.
  void (*run)(sdlc_context &context, const sdlc_kernel &kernel, Slot *inputs, Slot *outputs,
              const std::function<void()> &body);
};

/// Null for a kernel that was built for the CPU.
inline const Offload *offloadOf(const sdlc_kernel &kernel) { return static_cast<const Offload *>(kernel.offload); }

} // namespace sdlc::rt
