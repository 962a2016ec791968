#include "lowering/gpu/device_code/steps.h"

using namespace llvm;
using sdlc::rt::gpu::Platform;

namespace sdlc::lowering {

Expected<std::string> defineImage(std::unique_ptr<Module> optimized, const GpuTarget &target, StringRef symbol,
                                  Module &host) {
  SmallVector<Constant *> binaries;
  auto add = [&](StringRef chip, Constant *bytes) {
    binaries.push_back(ConstantStruct::getAnon({addText(host, chip), bytes}));
  };
  std::string resources;
  if (target.platform == Platform::CudaSimulator || target.platform == Platform::HipSimulator) {
    Expected<Constant *> program = addSimulatedProgram(std::move(optimized), target, symbol, host);
    if (!program)
      return program.takeError();
    add("sim", *program);
  } else {
    Expected<std::vector<VendorBinary>> compiled = compileForChips(*optimized, target);
    if (!compiled)
      return compiled.takeError();
    for (const VendorBinary &binary : *compiled) {
      GlobalVariable *bytes = addText(host, binary.bytes);
      // A driver reads the ELF headers in place.
      bytes->setAlignment(Align(64));
      add(binary.chip, bytes);
      for (const KernelResources &kernel : binary.kernels)
        raw_string_ostream(resources) << binary.chip << " " << kernel.name << " registers=" << kernel.registers
                                      << " spilled=" << kernel.spilledBytes << " stack=" << kernel.stackBytes
                                      << " shared=" << kernel.sharedBytes << "\n";
    }
  }

  Type *i32 = Type::getInt32Ty(host.getContext());
  Constant *value = ConstantStruct::getAnon({ConstantInt::get(i32, static_cast<int>(target.platform)),
                                             ConstantInt::get(i32, binaries.size()),
                                             addConstant(host, ConstantStruct::getAnon(binaries))});
  auto *image = new GlobalVariable(host, value->getType(), true, GlobalValue::ExternalLinkage, value, symbol);
  // The host's code may have declared it.
  if (GlobalValue *declared = host.getNamedValue(symbol); declared != image) {
    image->takeName(declared);
    declared->replaceAllUsesWith(image);
    declared->eraseFromParent();
  }
  return resources;
}

} // namespace sdlc::lowering
