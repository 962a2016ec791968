// Runs passes on the sdl dialect by name, as mlir-opt does: `sdlc-opt --sdl-simplify kernel.mlir`.
#include "lowering/cpu/schedule.h"
#include "lowering/pipeline.h"

#include <mlir/Pass/Pass.h>
#include <mlir/Tools/mlir-opt/MlirOptMain.h>

using namespace mlir;
using namespace sdlc::lowering;

namespace {

class KernelPass : public PassWrapper<KernelPass, OperationPass<Kernel>> {
public:
  explicit KernelPass(const NamedPass &pass) : pass(pass), argument("sdl-" + pass.name.str()) {}
  StringRef getArgument() const override { return argument; }
  StringRef getDescription() const override { return pass.summary; }
  void getDependentDialects(DialectRegistry &registry) const override { dialects().appendTo(registry); }
  void runOnOperation() override { pass.run(getOperation()); }

private:
  const NamedPass &pass;
  std::string argument;
};

class LowerPass : public PassWrapper<LowerPass, OperationPass<ModuleOp>> {
public:
  LowerPass() = default;
  LowerPass(const LowerPass &other) : PassWrapper(other) {}
  StringRef getArgument() const override { return "sdl-lower"; }
  StringRef getDescription() const override { return "Stage: write the schedule and its vector code for a CPU"; }
  void getDependentDialects(DialectRegistry &registry) const override { dialects().appendTo(registry); }
  void runOnOperation() override {
    const std::optional<Target> target = Target::named(arch);
    if (!target)
      getOperation().emitError("there is no architecture ") << arch;
    if (!target || failed(lowerToCpu(getOperation(), *target)))
      signalPassFailure();
  }

private:
  Option<std::string> arch{*this, "arch", llvm::cl::desc("As for sdlc build"), llvm::cl::init("native")};
};

} // namespace

int main(int argc, char **argv) {
  for (const NamedPass &pass : namedPasses())
    registerPass([&] { return std::make_unique<KernelPass>(pass); });
  PassRegistration<LowerPass>();
  DialectRegistry registry = dialects();
  return asMainReturnCode(MlirOptMain(argc, argv, "Runs the passes of sdlc\n", registry));
}
