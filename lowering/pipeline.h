// The passes in their order, grouped into the stages that `sdlc emit --after` names.
#pragma once

#include "lowering/passes.h"

namespace sdlc::lowering {

struct NamedPass {
  llvm::StringRef name, summary;
  void (*run)(Kernel);
};

/// Every pass, and every stage as a whole.
llvm::ArrayRef<NamedPass> namedPasses();
/// The stages between tracing and a target's code.
llvm::ArrayRef<NamedPass> pipelineStages();

llvm::ArrayRef<NamedPass> gpuStages();

/// The dialects that passes read and write.
mlir::DialectRegistry dialects();

} // namespace sdlc::lowering
