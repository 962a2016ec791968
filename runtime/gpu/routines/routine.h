// What the host sides of all routines share. Each routine means what its namesake in runtime/routines does, and is
// documented there. Each kernel takes one struct, its job, which a header NAME_jobs.h declares for both sides.
#pragma once

#include "runtime/gpu/device.h"
#include "runtime/gpu/routines/numbers.h"
#include "runtime/gpu/routines/scalar.h"
#include "runtime/gpu/workspace.h"
#include "runtime/routines/routine.h"

#include <bit>

#define SDLC_DEFINE_GPU_ROUTINE(name)                                                                                  \
  extern "C" void sdlc_gpu_routine_##name(const View *inputs, const View *outputs, Device &device)

namespace sdlc::rt::gpu {

inline Numbers numbersOf(const View &array) {
  return {array.data, static_cast<int32_t>(bytesOf(array.element)), array.element >= Element::Float32};
}

template <class T> Numbers numbersOf(const T *data) {
  return {const_cast<T *>(data), sizeof(T), std::is_floating_point_v<T>};
}

/// From a scalar, or from an array of one element.
template <class T> Scalar<T> scalarOf(const View &operand) {
  return operand.rank == 0 ? Scalar<T>{*operand.as<T>(), nullptr} : Scalar<T>{0, operand.as<T>()};
}

/// Scratch elements of a type that is known only at run time.
class ScratchNumbers {
public:
  ScratchNumbers(Device &device, Numbers like, int64_t count)
      : memory(device, count * like.bytes), numbers{memory.data(), like.bytes, like.real} {}
  operator Numbers() const { return numbers; } // NOLINT(google-explicit-constructor)

private:
  Scratch<char> memory;
  Numbers numbers;
};

inline int bitsToHold(int64_t largest) { return static_cast<int>(std::bit_width(static_cast<uint64_t>(largest))); }

/// For a kernel whose blocks take tasks until none is left.
inline Grid blockForEach(const Device &device, int64_t tasks) {
  return {std::min<int64_t>(tasks, device.multiprocessors() * 32)};
}

inline Grid threadForEach(const Device &device, int64_t tasks) {
  return blockForEach(device, sharesOf(tasks, kBlockThreads));
}

} // namespace sdlc::rt::gpu
