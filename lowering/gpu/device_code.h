// From LLVM IR for a device to what its driver loads.
#pragma once

#include "runtime/gpu/image.h"

#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>

#include <optional>
#include <string>

namespace sdlc::lowering {

/// The GPUs that code is generated for.
struct GpuTarget {
  rt::gpu::Platform platform;
  llvm::SmallVector<std::string, 2> chips;

  bool isAmd() const { return platform == rt::gpu::Platform::Hip || platform == rt::gpu::Platform::HipSimulator; }
  int lanes() const { return isAmd() ? 64 : 32; }

  /// From values of `--target` and `--arch`. Without a list of chips, it has all of the vendor's.
  static llvm::Expected<GpuTarget> named(llvm::StringRef target, llvm::StringRef chips);
};

/// Links what `device` calls of the runtime's device library and of the vendor's math library, compiles it for each
/// chip, and defines `symbol` in `host` as an rt::gpu::Image.
llvm::Error embedDeviceCode(std::unique_ptr<llvm::Module> device, const GpuTarget &target, llvm::StringRef symbol,
                            llvm::Module &host);

/// PTX or AMD assembly for the first chip.
llvm::Expected<std::string> deviceAssembly(std::unique_ptr<llvm::Module> device, const GpuTarget &target);

/// Compiles for the real chips, and gives a line for each chip and kernel, with all but registers in bytes:
/// `sm_80 NAME registers=32 spilled=0 stack=0 shared=2048`.
llvm::Expected<std::string> deviceResources(std::unique_ptr<llvm::Module> device, const GpuTarget &target);

} // namespace sdlc::lowering
