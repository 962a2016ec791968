// The module that a simulator loads: device code, translated for the host. The compiler builds these structs.
#pragma once

#include <cstdint>

namespace sdlc::rt::gpu::simulator {

// A device address holds the number of a region and an offset, so that no overrun lands in another allocation or
// variable. Its bit 55 is set, which makes it fault on the host.
constexpr int kRegionShift = 38;
constexpr uint64_t kRegionCount = uint64_t{1} << (55 - kRegionShift);
/// A program's variables take the first regions, in order.
constexpr uint64_t kMaxVariables = 1 << 14;

/// Where the contents of a region start: not at offset 0, so that an underrun still names the region, and aligned no
/// better than they were promised to be.
constexpr uint64_t regionAddress(uint64_t region, uint64_t alignment) {
  return ((kRegionCount + region) << kRegionShift) + (uint64_t{1} << 34) + alignment;
}

enum class Space : int64_t { Global, Constant, Shared, Private };

template <class T> struct List {
  T *first;
  int64_t count;
  T *begin() const { return first; }
  T *end() const { return first + count; }
};

/// A global of the device code, or one of its stack slots.
struct Variable {
  const char *name;
  Space space;
  int64_t bytes, alignment;
  void *contents; ///< Of a global or constant one.
};

struct Kernel {
  const char *name;
  /// Runs one thread. Each parameter starts at the next multiple of 8 bytes.
  void (*entry)(const char *parameters);
  List<const int64_t> parameterBytes;
  List<const int64_t> variables; ///< The numbers of those that it may touch.
  int64_t frameBytes;            ///< At least what it needs of the host's stack.
};

/// An instruction that the host lacks, by the name of its LLVM intrinsic or by its assembly text. The simulator fills
/// in a function. Each argument is zero-extended to 64 bits, and so is each of at most two results.
struct Import {
  const char *name;
  void *function;
};

/// (address, bytes, alignment) -> the host's address. Every access goes through one of these.
constexpr const char *kRead = "sdlc.read", *kWrite = "sdlc.write";
/// (address): precedes an access with which a loop may wait for another thread.
constexpr const char *kPoll = "sdlc.poll";
constexpr const char *kTrap = "sdlc.trap";

constexpr int64_t kProgramMagic = 0x316d6973636c6473;

struct Program {
  int64_t magic;
  int64_t lanes;
  List<const Kernel> kernels;
  List<const Variable> variables;
  List<Import> imports;
};

} // namespace sdlc::rt::gpu::simulator
