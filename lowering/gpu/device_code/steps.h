// The steps from a device's IR to an image, shared by the compiler and by the tool that builds the runtime's units.
#pragma once

#include "lowering/gpu/device_code.h"

#include <llvm/IR/Constants.h>
#include <llvm/Target/TargetMachine.h>

namespace sdlc::lowering {

enum class VendorFile { Ptxas, Libdevice, Lld, RocmBitcode };
/// Its path: from the environment, or else where it was when sdlc was configured.
llvm::Expected<std::string> findVendorFile(VendorFile file);

std::unique_ptr<llvm::TargetMachine> deviceMachine(const GpuTarget &target, llvm::StringRef chip);
/// For the simulators and for objects that only hold images.
std::unique_ptr<llvm::TargetMachine> hostMachine(llvm::CodeGenOptLevel level);
/// `machine` may be null.
void runPasses(llvm::Module &module, const char *passes, llvm::TargetMachine *machine);
/// Code generation changes the module.
llvm::Expected<std::string> generateCode(llvm::Module &module, llvm::TargetMachine &machine,
                                         llvm::CodeGenFileType type);

/// Links what it needs of `library`, which is bitcode or empty, and of the vendor's math, and optimises for the first
/// chip. Only the kernels stay visible. The result is valid for all of the vendor's chips.
llvm::Error optimizeDeviceCode(llvm::Module &device, const GpuTarget &target, llvm::StringRef library);

struct KernelResources {
  std::string name;
  uint64_t registers, spilledBytes, stackBytes, sharedBytes;
};
struct VendorBinary {
  std::string chip, bytes;
  std::vector<KernelResources> kernels;
};
llvm::Expected<std::vector<VendorBinary>> compileForChips(llvm::Module &optimized, const GpuTarget &target);

/// Moves the code into `host` as an rt::gpu::simulator::Program, and returns its address.
llvm::Expected<llvm::Constant *> addSimulatedProgram(std::unique_ptr<llvm::Module> optimized, const GpuTarget &target,
                                                     llvm::StringRef name, llvm::Module &host);

/// Defines `symbol` in `host` as an rt::gpu::Image. Returns the lines of `deviceResources`; a simulator has none.
llvm::Expected<std::string> defineImage(std::unique_ptr<llvm::Module> optimized, const GpuTarget &target,
                                        llvm::StringRef symbol, llvm::Module &host);

/// The address of a new private constant.
inline llvm::GlobalVariable *addConstant(llvm::Module &module, llvm::Constant *value) {
  return new llvm::GlobalVariable(module, value->getType(), true, llvm::GlobalValue::PrivateLinkage, value, "image");
}
/// With a zero byte after it.
inline llvm::GlobalVariable *addText(llvm::Module &module, llvm::StringRef text) {
  return addConstant(module, llvm::ConstantDataArray::getString(module.getContext(), text));
}

} // namespace sdlc::lowering
