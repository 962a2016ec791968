#pragma once

#include "lowering/analysis/stages.h"

namespace sdlc::lowering {

/// Stages that share a sweep, and the other ops that run between it and the next.
struct Cluster {
  SmallVector<Stage, 0> stages;
  SmallVector<Operation *> followers;
};

/// The ops of a block up to `end`: the next loop, branch, exit, print or terminator. The first cluster has no stages.
struct Segment {
  SmallVector<Cluster, 0> clusters;
  Operation *end;
};

/// Orders a block into as few passes over memory as its dependences allow. The IR is not changed.
SmallVector<Segment, 0> clusterBlock(Block &block);

} // namespace sdlc::lowering
