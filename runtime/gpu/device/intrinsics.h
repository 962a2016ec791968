// What device code needs of the hardware, under the same names for NVIDIA and AMD. Grids and blocks have one dimension.
// A "warp" is also an AMD wavefront. Its lanes need not run in step, except where they call a function of the warp.
#pragma once

#include "runtime/gpu/workspace.h"

#define SDLC_INLINE [[gnu::always_inline]] inline

/// Defines a kernel that calls a function, or does nothing after a failed check: `SDLC_KERNEL(scan_f64, scan<double>)`.
/// The function's parameters follow the two that every kernel has, which it gets if its first is a `Launch`. The
/// compiler names the kernel after this variable, and bounds its blocks to kBlockThreads.
#define SDLC_KERNEL(name, ...)                                                                                         \
  extern "C" const auto sdlc_kernel_##name = ::sdlc::rt::gpu::kernelOf<struct name##Tag, __VA_ARGS__>(__VA_ARGS__);

/// In a function, declares a reference to uninitialised memory of the block: `SDLC_SHARED(tile, double[16][17]);`.
#define SDLC_SHARED(name, ...)                                                                                         \
  [[clang::loader_uninitialized]] alignas(16) static char                                                              \
      [[clang::address_space(3)]] name##Bytes[sizeof(__VA_ARGS__)];                                                    \
  auto &name = *(::sdlc::rt::gpu::Same<__VA_ARGS__> *)name##Bytes

/// What a function of the library that generated kernels call starts with.
#define SDLC_DEVICE_FUNCTION extern "C" [[gnu::visibility("default")]]

namespace sdlc::rt::gpu {

template <class T> struct Identity {
  using Type = T;
};
/// T, where it is not to be deduced.
template <class T> using Same = typename Identity<T>::Type;

struct Launch {
  Workspace *workspace;
  int64_t number;
};

/// A class, since a function template cannot be a kernel for AMD.
template <class Name, auto function, class... Parameters> struct Entry {
  [[clang::device_kernel]] static void kernel(Workspace *workspace, int64_t launch, Parameters... parameters) {
    if (followsFailure(workspace, launch))
      return;
    if constexpr (requires { function(Launch{}, parameters...); })
      function(Launch{workspace, launch}, parameters...);
    else
      function(parameters...);
  }
};
template <class Name, auto function, class... Parameters> constexpr auto kernelOf(void (*)(Parameters...)) {
  return &Entry<Name, function, Parameters...>::kernel;
}
template <class Name, auto function, class... Parameters> constexpr auto kernelOf(void (*)(Launch, Parameters...)) {
  return &Entry<Name, function, Parameters...>::kernel;
}

#ifdef __NVPTX__

constexpr int kLanes = 32;
using LaneMask = uint32_t;

SDLC_INLINE int threadNumber() { return __nvvm_read_ptx_sreg_tid_x(); }
SDLC_INLINE int blockNumber() { return __nvvm_read_ptx_sreg_ctaid_x(); }
SDLC_INLINE int blockCount() { return __nvvm_read_ptx_sreg_nctaid_x(); }
SDLC_INLINE void syncBlock() { __syncthreads(); }
SDLC_INLINE void syncWarp() { __nvvm_bar_warp_sync(~0U); }
SDLC_INLINE LaneMask ballot(bool vote) { return __nvvm_vote_ballot_sync(~0U, vote); }
SDLC_INLINE int shuffleWord(int word, int lane) { return __nvvm_shfl_sync_idx_i32(~0U, word, lane, kLanes - 1); }
SDLC_INLINE void pause() { asm volatile("nanosleep.u32 20;"); }
SDLC_INLINE void fenceDevice() { __nvvm_membar_gl(); }

#define SDLC_VENDOR_F64(name) __nv_##name
#define SDLC_VENDOR_F32(name) __nv_##name##f

#else

constexpr int kLanes = 64;
using LaneMask = uint64_t;

SDLC_INLINE int threadNumber() { return __builtin_amdgcn_workitem_id_x(); }
SDLC_INLINE int blockNumber() { return __builtin_amdgcn_workgroup_id_x(); }
/// The hardware counts a grid in threads.
SDLC_INLINE int blockCount() { return __builtin_amdgcn_grid_size_x() / kBlockThreads; }
SDLC_INLINE void syncBlock() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
SDLC_INLINE void syncWarp() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
SDLC_INLINE LaneMask ballot(bool vote) { return __builtin_amdgcn_ballot_w64(vote); }
SDLC_INLINE int shuffleWord(int word, int lane) { return __builtin_amdgcn_ds_bpermute(lane << 2, word); }
SDLC_INLINE void pause() { __builtin_amdgcn_s_sleep(1); }
SDLC_INLINE void fenceDevice() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }

#define SDLC_VENDOR_F64(name) __ocml_##name##_f64
#define SDLC_VENDOR_F32(name) __ocml_##name##_f32

#endif

// All threads of a block must reach the same syncBlock, and all lanes of a warp the same syncWarp, ballot or shuffle.
// A loop that waits for another block must pause. fenceDevice orders a thread's accesses as every block sees them.

constexpr int kBlockWarps = kBlockThreads / kLanes;

SDLC_INLINE int laneNumber() { return threadNumber() & (kLanes - 1); }
SDLC_INLINE int warpNumber() { return static_cast<unsigned>(threadNumber()) / kLanes; }
SDLC_INLINE int64_t gridThreadNumber() { return int64_t{blockNumber()} * kBlockThreads + threadNumber(); }
SDLC_INLINE int64_t gridThreadCount() { return int64_t{blockCount()} * kBlockThreads; }

SDLC_INLINE int countLanes(LaneMask lanes) { return __builtin_popcountg(lanes); }
SDLC_INLINE LaneMask earlierLanes() { return (LaneMask{1} << laneNumber()) - 1; }

/// The value of the lane `lane` mod kLanes. T is anything that can be copied as bytes.
template <class T> SDLC_INLINE T shuffle(T value, int lane) {
  int words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, &value, sizeof(T));
#pragma unroll
  for (int &word : words)
    word = shuffleWord(word, lane);
  __builtin_memcpy(&value, words, sizeof(T));
  return value;
}
template <class T> SDLC_INLINE T shuffleXor(T value, int mask) { return shuffle(value, laneNumber() ^ mask); }
/// From an earlier lane. The first `distance` lanes keep their own values.
template <class T> SDLC_INLINE T shuffleUp(T value, int distance) {
  return shuffle(value, laneNumber() - (laneNumber() >= distance ? distance : 0));
}
/// From a later lane. The last `distance` lanes keep their own values.
template <class T> SDLC_INLINE T shuffleDown(T value, int distance) {
  return shuffle(value, laneNumber() + (laneNumber() + distance < kLanes ? distance : 0));
}

// Atomics on integers of 32 or 64 bits, in global or shared memory. They order nothing else, and return the old value.
#define SDLC_ATOMIC(name, builtin)                                                                                     \
  template <class T> SDLC_INLINE T name(T *address, Same<T> value) {                                                   \
    static_assert(__is_integral(T), "The order of floating-point atomics would change results");                       \
    return builtin(address, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);                                           \
  }
SDLC_ATOMIC(atomicAdd, __scoped_atomic_fetch_add)
SDLC_ATOMIC(atomicMin, __scoped_atomic_fetch_min)
SDLC_ATOMIC(atomicMax, __scoped_atomic_fetch_max)
SDLC_ATOMIC(atomicAnd, __scoped_atomic_fetch_and)
SDLC_ATOMIC(atomicOr, __scoped_atomic_fetch_or)
SDLC_ATOMIC(atomicExchange, __scoped_atomic_exchange_n)
#undef SDLC_ATOMIC

template <class T> SDLC_INLINE T atomicCompareExchange(T *address, Same<T> expected, Same<T> value) {
  __scoped_atomic_compare_exchange_n(address, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                     __MEMORY_SCOPE_DEVICE);
  return expected;
}
template <class T> SDLC_INLINE T atomicLoad(const T *address) {
  return __scoped_atomic_load_n(address, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}
template <class T> SDLC_INLINE void atomicStore(T *address, Same<T> value) {
  __scoped_atomic_store_n(address, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}

/// The barrier of all threads of a launch whose blocks run together. The blocks' increments add up to 2^31, so the last
/// one flips the counter's top bit and leaves the others zero, ready for a grid of any size.
SDLC_INLINE void syncGrid(Workspace *workspace) {
  constexpr uint32_t kPhase = 1U << 31;
  syncBlock();
  if (threadNumber() == 0 && blockCount() > 1) {
    fenceDevice();
    const uint32_t before = atomicAdd(&workspace->arrivals, blockNumber() == 0 ? kPhase - (blockCount() - 1) : 1);
    while (((atomicLoad(&workspace->arrivals) ^ before) & kPhase) == 0)
      pause();
    fenceDevice();
  }
  syncBlock();
}

// Correctly rounded.
template <class T> SDLC_INLINE T sqrt(T x) { return __builtin_elementwise_sqrt(x); }
template <class T> SDLC_INLINE T abs(T x) { return __builtin_elementwise_abs(x); }
template <class T> SDLC_INLINE T floor(T x) { return __builtin_elementwise_floor(x); }
template <class T> SDLC_INLINE T copysign(T x, T sign) { return __builtin_elementwise_copysign(x, sign); }
template <class T> SDLC_INLINE T fma(T x, T y, T z) { return __builtin_elementwise_fma(x, y, z); }

// From the vendor's library.
#define SDLC_UNARY(name)                                                                                               \
  extern "C" double SDLC_VENDOR_F64(name)(double);                                                                     \
  extern "C" float SDLC_VENDOR_F32(name)(float);                                                                       \
  SDLC_INLINE double name(double x) { return SDLC_VENDOR_F64(name)(x); }                                               \
  SDLC_INLINE float name(float x) { return SDLC_VENDOR_F32(name)(x); }
#define SDLC_BINARY(name)                                                                                              \
  extern "C" double SDLC_VENDOR_F64(name)(double, double);                                                             \
  extern "C" float SDLC_VENDOR_F32(name)(float, float);                                                                \
  SDLC_INLINE double name(double x, double y) { return SDLC_VENDOR_F64(name)(x, y); }                                  \
  SDLC_INLINE float name(float x, float y) { return SDLC_VENDOR_F32(name)(x, y); }
// NOLINTBEGIN(bugprone-reserved-identifier)
SDLC_UNARY(exp)
SDLC_UNARY(log)
SDLC_UNARY(sin)
SDLC_UNARY(cos)
SDLC_BINARY(hypot)
SDLC_BINARY(pow)
// NOLINTEND(bugprone-reserved-identifier)
#undef SDLC_UNARY
#undef SDLC_BINARY

} // namespace sdlc::rt::gpu
