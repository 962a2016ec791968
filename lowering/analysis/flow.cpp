#include "lowering/analysis/flow.h"

namespace sdlc::lowering {

using namespace mlir;
using namespace sdl;

SmallVector<OpOperand *> sourcesOf(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  Operation *op = argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
  const unsigned number = argument ? argument.getArgNumber() - 1 : cast<OpResult>(value).getResultNumber();
  SmallVector<OpOperand *> sources;
  if (auto loop = dyn_cast<LoopOp>(op)) {
    sources.push_back(&loop.getInitsMutable()[number]);
    for (const MutableOperandRange &passed : loop.getPassedValues())
      sources.push_back(&passed[number]);
  } else if (isa<scf::IfOp>(op)) {
    for (Region &side : op->getRegions())
      sources.push_back(&side.front().getTerminator()->getOpOperand(number));
  }
  return sources;
}

} // namespace sdlc::lowering
