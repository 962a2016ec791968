#pragma once

#include "lowering/analysis/maps.h"

namespace sdlc::lowering {

void addScalarPatterns(RewritePatternSet &patterns);
void addStructurePatterns(RewritePatternSet &patterns);

/// Moves scalar ops and extent checks up to where their operands are known: out of loops, but checks not out of
/// branches.
void hoistScalars(Block &block);

/// Whether an op stores the transpose of a sparse matrix.
bool isTransposition(Operation *op);

/// Replaces each op that repeats an earlier one. Returns whether there was any.
bool mergeRepeats(Block &block);

/// Replaces a loop by one that carries the values chosen by `kept`, and then `added`. Block arguments and results that
/// are dropped must be unused. The caller extends what the exits and the yield pass on.
LoopOp recarry(RewriterBase &rewriter, LoopOp loop, const BitVector &kept, ValueRange added);

} // namespace sdlc::lowering
