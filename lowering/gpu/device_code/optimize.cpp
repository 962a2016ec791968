// Makes a device's module whole, and optimises it.
#include "lowering/gpu/device_code/steps.h"
#include "runtime/gpu/workspace.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/MemoryBuffer.h>

using namespace llvm;

namespace sdlc::lowering {
namespace {

/// ROCm 6 and 7 both load this version of code objects.
constexpr int kCodeObjectVersion = 500;

Function *firstUndefined(Module &device, StringRef prefix) {
  for (Function &function : device)
    if (function.isDeclaration() && !function.isIntrinsic() && !function.use_empty() &&
        function.getName().starts_with(prefix))
      return &function;
  return nullptr;
}

Error linkNeeded(Module &device, MemoryBufferRef bitcode) {
  Expected<std::unique_ptr<Module>> library = getLazyBitcodeModule(bitcode, device.getContext());
  if (!library)
    return createStringError("cannot read " + bitcode.getBufferIdentifier() + ": " + toString(library.takeError()));
  if (Error error = (*library)->materializeMetadata())
    return error;
  while (!(*library)->named_metadata_empty())
    (*library)->eraseNamedMetadata(&*(*library)->named_metadata_begin());
  (*library)->setTargetTriple(device.getTargetTriple());
  (*library)->setDataLayout(device.getDataLayout());
  if (Linker::linkModules(device, std::move(*library), Linker::LinkOnlyNeeded))
    return createStringError("cannot link " + bitcode.getBufferIdentifier());
  return Error::success();
}

Error linkVendorFile(Module &device, StringRef prefix, VendorFile place, StringRef suffix) {
  if (!firstUndefined(device, prefix))
    return Error::success();
  Expected<std::string> path = findVendorFile(place);
  if (!path)
    return path.takeError();
  *path += suffix;
  const auto file = MemoryBuffer::getFile(*path);
  return file ? linkNeeded(device, **file) : createFileError(*path, file.getError());
}

Error linkNvidiaMath(Module &device) {
  if (Error error = linkVendorFile(device, "__nv_", VendorFile::Libdevice, ""))
    return error;
  // LLVM answers the other questions, and would answer these with approximate divisions and roots.
  if (Function *reflect = device.getFunction("__nvvm_reflect"))
    for (User *user : make_early_inc_range(reflect->users())) {
      auto *call = cast<CallInst>(user);
      StringRef question;
      if (getConstantStringInfo(call->getArgOperand(0)->stripPointerCasts(), question) &&
          question.starts_with("__CUDA_PREC_")) {
        call->replaceAllUsesWith(ConstantInt::get(call->getType(), 1));
        call->eraseFromParent();
      }
    }
  return Error::success();
}

Error linkAmdMath(Module &device) {
  if (Error error = linkVendorFile(device, "__ocml_", VendorFile::RocmBitcode, "/ocml.bc"))
    return error;
  if (Error error = linkVendorFile(device, "__ockl_", VendorFile::RocmBitcode, "/ockl.bc"))
    return error;
  // The libraries ask for the ISA only to tell families apart, and both chips are of gfx90a's.
  constexpr std::pair<const char *, int> kControls[] = {{"__oclc_ABI_version", kCodeObjectVersion},
                                                        {"__oclc_ISA_version", 9010},
                                                        {"__oclc_wavefrontsize64", 1},
                                                        {"__oclc_correctly_rounded_sqrt32", 1},
                                                        {"__oclc_daz_opt", 0},
                                                        {"__oclc_finite_only_opt", 0},
                                                        {"__oclc_unsafe_math_opt", 0}};
  for (const auto &[name, value] : kControls)
    if (GlobalVariable *control = device.getGlobalVariable(name))
      control->setInitializer(ConstantInt::get(control->getValueType(), value));
  device.setModuleFlag(Module::Error, "amdhsa_code_object_version", kCodeObjectVersion);
  return Error::success();
}

/// SDLC_KERNEL defines a variable that points to its kernel, which is an instance of a template.
void nameKernels(Module &device) {
  for (GlobalVariable &variable : make_early_inc_range(device.globals()))
    if (StringRef name = variable.getName(); name.consume_front("sdlc_kernel_")) {
      auto *kernel = cast<Function>(variable.getInitializer()->stripPointerCasts());
      if (GlobalValue *other = device.getNamedValue(name))
        other->setName(name + ".other");
      kernel->setName(name);
      variable.eraseFromParent();
    }
}

void setLinkageAndAttributes(Module &device, const GpuTarget &target) {
  for (GlobalObject &object : device.global_objects()) {
    object.setComdat(nullptr);
    if (!object.isDeclaration() && !object.hasAppendingLinkage())
      object.setLinkage(GlobalValue::InternalLinkage);
  }
  const std::string threads = std::to_string(rt::gpu::kBlockThreads);
  for (Function &function : device) {
    // The target machine alone says which chip the code is for.
    for (const char *name : {"target-cpu", "target-features", "frame-pointer", "no-builtins"})
      function.removeFnAttr(name);
    if (!function.hasKernelCallingConv())
      continue;
    function.setLinkage(GlobalValue::ExternalLinkage);
    function.removeFnAttr(Attribute::AlwaysInline);
    if (target.isAmd()) {
      function.setVisibility(GlobalValue::ProtectedVisibility);
      function.addFnAttr("amdgpu-flat-work-group-size", threads + "," + threads);
      function.addFnAttr("uniform-work-group-size", "true");
    } else {
      function.addFnAttr("nvvm.maxntid", threads);
    }
  }
}

/// AMD's stack has an address space of its own, which the emitter does not know.
void moveVariablesToStack(Module &device) {
  const unsigned space = device.getDataLayout().getAllocaAddrSpace();
  for (Function &function : device)
    for (BasicBlock &block : function)
      for (Instruction &instruction : make_early_inc_range(block))
        if (auto *old = dyn_cast<AllocaInst>(&instruction); old != nullptr && old->getAddressSpace() != space) {
          auto *moved = new AllocaInst(old->getAllocatedType(), space, old->getArraySize(), old->getAlign(), "",
                                       old->getIterator());
          old->replaceAllUsesWith(new AddrSpaceCastInst(moved, old->getType(), "", old->getIterator()));
          old->eraseFromParent();
        }
}

} // namespace

Error optimizeDeviceCode(Module &device, const GpuTarget &target, StringRef library) {
  const std::unique_ptr<TargetMachine> machine = deviceMachine(target, target.chips.front());
  device.setTargetTriple(machine->getTargetTriple());
  device.setDataLayout(machine->createDataLayout());
  nameKernels(device);
  moveVariablesToStack(device);
  if (!library.empty() && firstUndefined(device, "sdlc_device_"))
    if (Error error = linkNeeded(device, {library, "the device library"}))
      return error;
  // Only within a kernel do the back ends know which memory a pointer is to.
  for (Function &function : device)
    if (!function.isDeclaration()) {
      function.setConvergent();
      if (!function.hasFnAttribute(Attribute::NoInline))
        function.addFnAttr(Attribute::AlwaysInline);
    }
  if (Error error = target.isAmd() ? linkAmdMath(device) : linkNvidiaMath(device))
    return error;
  setLinkageAndAttributes(device, target);
  std::string faults;
  if (raw_string_ostream stream(faults); verifyModule(device, &stream))
    return createStringError("internal error: the device code is invalid: " + faults);
  runPasses(device, "always-inline,default<O3>", machine.get());
  if (const Function *missing = firstUndefined(device, ""))
    return createStringError("the device code calls " + missing->getName() + ", which no library defines");
  return Error::success();
}

} // namespace sdlc::lowering
