// Turns the bitcode of one of the runtime's device files into a host object that defines its Image. The build runs it.
// OUTPUT.resources gets the registers and spills of its kernels.
#include "lowering/gpu/device_code/steps.h"

#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/InitLLVM.h>
#include <llvm/Support/SourceMgr.h>

using namespace llvm;
using namespace sdlc::lowering;

namespace {

cl::OptionCategory category("sdlc-device-unit");
cl::opt<std::string> input(cl::Positional, cl::Required, cl::desc("UNIT.bc"), cl::cat(category));
cl::opt<std::string> output("o", cl::Required, cl::desc("The object file"), cl::cat(category));
cl::opt<std::string> targetName("target", cl::Required, cl::desc("cuda, hip, cuda-sim or hip-sim"), cl::cat(category));
cl::opt<std::string> symbol("symbol", cl::Required, cl::desc("The name of the image"), cl::cat(category));

Error write(const std::string &path, StringRef bytes) {
  return writeToOutput(path, [&](raw_ostream &file) { return file << bytes, Error::success(); });
}

} // namespace

int main(int argc, char **argv) {
  const InitLLVM llvm(argc, argv);
  cl::HideUnrelatedOptions(category);
  cl::ParseCommandLineOptions(argc, argv, "Compiles a unit of device code\n");
  const ExitOnError check("sdlc-device-unit: " + input + ": ");
  const GpuTarget target = check(GpuTarget::named(targetName, ""));
  LLVMContext context;
  SMDiagnostic diagnostic;
  std::unique_ptr<Module> device = parseIRFile(input, diagnostic, context);
  if (!device)
    check(createStringError(diagnostic.getMessage()));
  check(optimizeDeviceCode(*device, target, ""));

  const std::unique_ptr<TargetMachine> machine = hostMachine(CodeGenOptLevel::None);
  Module host(symbol, context);
  host.setTargetTriple(machine->getTargetTriple());
  host.setDataLayout(machine->createDataLayout());
  check(write(output + ".resources", check(defineImage(std::move(device), target, symbol, host))));
  check(write(output, check(generateCode(host, *machine, CodeGenFileType::ObjectFile))));
  return 0;
}
