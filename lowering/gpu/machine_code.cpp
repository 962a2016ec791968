#include "lowering/gpu/machine_code.h"

#include "lowering/gpu/schedule.h"

#include <mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h>
#include <mlir/Conversion/GPUToROCDL/GPUToROCDLPass.h>
#include <mlir/Conversion/LLVMCommon/TypeConverter.h>
#include <mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h>
#include <mlir/Dialect/AMDGPU/Utils/Chipset.h>
#include <mlir/Dialect/GPU/IR/GPUDialect.h>
#include <mlir/Dialect/LLVMIR/NVVMDialect.h>
#include <mlir/Dialect/LLVMIR/ROCDLDialect.h>
#include <mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Dialect/ROCDL/ROCDLToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Export.h>
#include <mlir/Transforms/DialectConversion.h>
#include <mlir/Transforms/Passes.h>

using namespace mlir;

namespace sdlc::lowering {
namespace {

/// Converts only the ops of `gpu`. The vendors' passes would also trade LLVM's correctly rounded functions for calls.
LogicalResult convertToVendorDialect(ModuleOp module, const GpuTarget &target) {
  MLIRContext *context = module.getContext();
  context->loadDialect<NVVM::NVVMDialect, ROCDL::ROCDLDialect>();
  const LLVMTypeConverter types(context);
  RewritePatternSet patterns(context);
  if (target.isAmd())
    populateGpuToROCDLConversionPatterns(types, patterns, gpu::amd::Runtime::HIP, amdgpu::Chipset(9, 0, 0xa));
  else
    populateGpuToNVVMConversionPatterns(types, patterns);
  ConversionTarget legal(*context);
  legal.markUnknownOpDynamicallyLegal([](Operation *op) { return !isa<gpu::GPUDialect>(op->getDialect()); });
  legal.addLegalOp<gpu::GPUModuleOp>();
  PassManager passes(context);
  passes.enableVerifier(false);
  passes.nest<gpu::GPUModuleOp>().addPass(createMem2Reg());
  passes.addPass(createReconcileUnrealizedCastsPass());
  // The patterns for AMD write some `arith` of their own.
  return success(succeeded(applyPartialConversion(module, legal, std::move(patterns))) &&
                 succeeded(convertToLlvmDialect(module)) && succeeded(passes.run(module)));
}

/// The functions of the C library get the names that the vendor's library has for them.
void useVendorMath(llvm::Module &code, const GpuTarget &target) {
  auto rename = [&](const std::string &name) {
    if (llvm::Function *function = code.getFunction(name))
      function->setName(target.isAmd() ? "__ocml_" + name + "_f64" : "__nv_" + name);
    if (llvm::Function *function = code.getFunction(name + "f"))
      function->setName(target.isAmd() ? "__ocml_" + name + "_f32" : "__nv_" + name + "f");
  };
#define SDLC_MATH(name, operands, accuracy) rename(#name);
#include "dialect/math_functions.def"
}

std::unique_ptr<llvm::Module> translate(gpu::GPUModuleOp device, const GpuTarget &target, llvm::LLVMContext &context) {
  SmallVector<StringRef> kernels;
  for (auto function : device.getOps<LLVM::LLVMFuncOp>())
    if (function->removeAttr(gpu::GPUDialect::getKernelFuncAttrName()))
      kernels.push_back(function.getName());
  std::unique_ptr<llvm::Module> code = translateModuleToLLVMIR(device, context, "sdlc");
  if (!code)
    return nullptr;
  for (StringRef name : kernels)
    code->getFunction(name)->setCallingConv(target.isAmd() ? llvm::CallingConv::AMDGPU_KERNEL
                                                           : llvm::CallingConv::PTX_Kernel);
  for (llvm::Function &function : *code)
    if (function.getName().starts_with("sdlc_"))
      function.setConvergent();
  useVendorMath(*code, target);
  return code;
}

} // namespace

LogicalResult writeGpuCode(ModuleOp module, const Target &host, const GpuTarget &target, CodeForm form,
                           llvm::raw_pwrite_stream &output) {
  MLIRContext &context = *module.getContext();
  registerBuiltinDialectTranslation(context);
  registerLLVMDialectTranslation(context);
  registerGPUDialectTranslation(context);
  registerNVVMDialectTranslation(context);
  registerROCDLDialectTranslation(context);
  if (failed(convertToLlvmDialect(module)) || failed(convertToVendorDialect(module, target)))
    return failure();
  SmallVector<OwningOpRef<gpu::GPUModuleOp>> devices;
  for (auto device : llvm::make_early_inc_range(module.getOps<gpu::GPUModuleOp>())) {
    device->remove();
    devices.emplace_back(device);
  }
  auto check = [&](llvm::Error error) -> LogicalResult {
    return error ? LogicalResult(emitError(UnknownLoc::get(&context), toString(std::move(error)))) : success();
  };
  auto embed = [&](llvm::Module &code) {
    return success(llvm::all_of(devices, [&](auto &device) {
      std::unique_ptr<llvm::Module> kernels = translate(*device, target, code.getContext());
      return kernels && succeeded(check(embedDeviceCode(std::move(kernels), target,
                                                        device->getName().drop_back(kDeviceSuffix.size()), code)));
    }));
  };
  if (form == CodeForm::Object)
    return writeMachineCode(module, host, form, output, embed);
  llvm::LLVMContext shown;
  for (auto &device : devices) {
    std::unique_ptr<llvm::Module> kernels = translate(*device, target, shown);
    if (!kernels)
      return failure();
    if (form == CodeForm::LlvmIr) {
      output << *kernels;
      continue;
    }
    llvm::Expected<std::string> assembly =
        (form == CodeForm::Assembly ? deviceAssembly : deviceResources)(std::move(kernels), target);
    if (!assembly)
      return check(assembly.takeError());
    output << *assembly;
  }
  return success();
}

} // namespace sdlc::lowering
