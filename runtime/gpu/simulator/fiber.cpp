#include "runtime/gpu/simulator/fiber.h"

#include "runtime/gpu/simulator/settings.h"

#include <sys/mman.h>

namespace sdlc::rt::gpu::simulator {
namespace {

#if defined(__x86_64__)

/// Six registers, the address to return to, and a word that aligns the stack as a call would.
constexpr int kFrameWords = 8, kReturnWord = 6;
asm(R"(
  .text
  .globl sdlcSwitchFiber
  .hidden sdlcSwitchFiber
  .p2align 6
sdlcSwitchFiber:
  .irp register, rbp, rbx, r12, r13, r14, r15
  push %\register
  .endr
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  .irp register, r15, r14, r13, r12, rbx, rbp
  pop %\register
  .endr
  ret
)");

#elif defined(__aarch64__)

constexpr int kFrameWords = 20, kReturnWord = 1;
asm(R"(
  .macro frame pair
  \pair x29, x30, [sp, 0]
  \pair x19, x20, [sp, 16]
  \pair x21, x22, [sp, 32]
  \pair x23, x24, [sp, 48]
  \pair x25, x26, [sp, 64]
  \pair x27, x28, [sp, 80]
  \pair d8, d9, [sp, 96]
  \pair d10, d11, [sp, 112]
  \pair d12, d13, [sp, 128]
  \pair d14, d15, [sp, 144]
  .endm
  .text
  .globl sdlcSwitchFiber
  .hidden sdlcSwitchFiber
  .p2align 6
sdlcSwitchFiber:
  sub sp, sp, 160
  frame stp
  mov x2, sp
  str x2, [x0]
  mov sp, x1
  frame ldp
  add sp, sp, 160
  ret
)");

#else
#error "The simulators have no context switch for this processor"
#endif

} // namespace

Stacks::~Stacks() {
  if (memory)
    munmap(memory, bytes);
}

void Stacks::reserve(int count, size_t bytesEach) {
  // The odd multiple of a cache line spreads the stacks' tops over the cache's sets.
  constexpr size_t kStep = 1 << 16, kStagger = 5 * 64;
  const size_t wanted = (bytesEach + kStep - 1) / kStep * kStep + kStagger;
  if (wanted <= stride && count * stride <= bytes)
    return;
  void *mapped =
      mmap(nullptr, count * wanted, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED)
    refuse(Status::OutOfMemory, "the host has no {} bytes for the stacks of a simulated block", count * wanted);
  if (memory)
    munmap(memory, bytes);
  memory = static_cast<char *>(mapped);
  stride = wanted;
  bytes = count * wanted;
  madvise(memory, bytes, MADV_NOHUGEPAGE);
}

Fiber Stacks::prepare(int number, void (*start)()) {
  void **frame = reinterpret_cast<void **>(memory + (number + 1) * stride) - kFrameWords;
  frame[kReturnWord] = reinterpret_cast<void *>(start);
  return frame;
}

} // namespace sdlc::rt::gpu::simulator
