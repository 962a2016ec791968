#include "lowering/gpu/device_code/library.h"
#include "lowering/gpu/device_code/steps.h"

using namespace llvm;

namespace sdlc::lowering {

Error embedDeviceCode(std::unique_ptr<Module> device, const GpuTarget &target, StringRef symbol, Module &host) {
  if (Error error = optimizeDeviceCode(*device, target, deviceLibrary(target.isAmd())))
    return error;
  return defineImage(std::move(device), target, symbol, host).takeError();
}

Expected<std::string> deviceAssembly(std::unique_ptr<Module> device, const GpuTarget &target) {
  if (Error error = optimizeDeviceCode(*device, target, deviceLibrary(target.isAmd())))
    return error;
  return generateCode(*device, *deviceMachine(target, target.chips.front()), CodeGenFileType::AssemblyFile);
}

Expected<std::string> deviceResources(std::unique_ptr<Module> device, const GpuTarget &target) {
  if (Error error = optimizeDeviceCode(*device, target, deviceLibrary(target.isAmd())))
    return error;
  Module host("", device->getContext());
  const GpuTarget real{target.isAmd() ? rt::gpu::Platform::Hip : rt::gpu::Platform::Cuda, target.chips};
  return defineImage(std::move(device), real, "image", host);
}

} // namespace sdlc::lowering
