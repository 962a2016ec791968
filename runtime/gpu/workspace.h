// What the host and all kernels agree on. Device code includes this too.
#pragma once

#include <stdint.h> // NOLINT(modernize-deprecated-headers): device code has no C++ library.

namespace sdlc::rt::gpu {

/// The threads of a block, in every kernel.
constexpr int kBlockThreads = 256;
constexpr int kMaxReportedValues = 8;
/// A generated kernel takes so many words as parameters, and then the address of the rest. The limit is 4096 bytes.
constexpr int kMaxDirectWords = 448;

/// Device memory that lasts as long as its device, and is zero at the start of each call.
struct Workspace {
  /// The number of the launch in which a check failed, or 0. Later launches do nothing, so the host need not wait for
  /// each check: it learns of the failure whenever it next reads from the device.
  int64_t failedLaunch;
  int64_t failedCheck; ///< The host's address of its Check.
  int64_t values[kMaxReportedValues];
  int64_t zeros;                  ///< What a load out of range reads.
  alignas(128) uint32_t arrivals; ///< At the barrier of the whole grid.
};

/// Every kernel's first two parameters are a `Workspace *` and the `int64_t` number of its launch, from 1.
inline bool followsFailure(const Workspace *workspace, int64_t launch) {
  const int64_t failed = *static_cast<const volatile int64_t *>(&workspace->failedLaunch);
  return failed != 0 && failed < launch;
}

/// A check that a kernel makes. Its text follows it in memory. The compiler embeds it as bytes.
struct Check {
  int32_t length;
  int32_t valueCount;
  int32_t elements[kMaxReportedValues]; ///< An Element for each value, which uses the first bytes of its word.
};

} // namespace sdlc::rt::gpu
