#include "lowering/passes.h"
#include "lowering/simplify/patterns.h"

namespace sdlc::lowering {
namespace {

/// After `sdl.same`, one operand stands for both and for the result.
bool unifyExtents(Kernel kernel) {
  bool changed = false;
  kernel.walk([&](SameOp same) {
    Value kept = same.getKept(), replaced = same.getReplaced();
    changed |= !same->use_empty();
    same.replaceAllUsesWith(kept);
    if (kept == replaced || matchPattern(replaced, m_Constant()))
      return;
    replaced.replaceUsesWithIf(kept, [&](OpOperand &use) {
      const bool later = precedes(same, use.getOwner());
      changed |= later;
      return later;
    });
  });
  return changed;
}

} // namespace

void tidy(Kernel kernel) {
  RewritePatternSet set(kernel.getContext());
  addScalarPatterns(set);
  addStructurePatterns(set);
  const FrozenRewritePatternSet patterns(std::move(set));
  GreedyRewriteConfig config;
  config.setUseTopDownTraversal(true).setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled);
  for (bool changed = true; changed;) {
    (void)applyPatternsGreedily(kernel, patterns, config);
    hoistScalars(kernel.front());
    changed = mergeRepeats(kernel.front());
    changed |= unifyExtents(kernel);
  }
}

} // namespace sdlc::lowering
