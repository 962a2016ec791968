// What generated kernels ask as they start, and before each set of sums. All threads get the same answers.
#include "runtime/gpu/routines/threads.h"

namespace sdlc::rt::gpu {

constexpr int kBlockBits = __builtin_ctz(kBlockThreads), kWarpBits = __builtin_ctz(kLanes);
/// Fewer terms for each thread would not repay the barrier that joins the blocks.
constexpr int kLeastTerms = 4;

SDLC_DEVICE_FUNCTION int64_t sdlc_device_follows_failure(const Workspace *workspace, int64_t launch) {
  return followsFailure(workspace, launch);
}

/// The logarithm of the threads of a block that share each target's terms. Neighbouring lanes go along whichever is
/// adjacent in memory; beyond that, threads share terms only if they would otherwise have no target.
SDLC_DEVICE_FUNCTION int64_t sdlc_device_lanes_for_terms(int64_t targets, int64_t terms, int64_t blocks,
                                                         int64_t termsAreAdjacent) {
  const int targetBits = ceilLog2(targets), spare = greater(kBlockBits + ceilLog2(blocks + 1) - 1 - targetBits, 0);
  const int wanted =
      termsAreAdjacent != 0 ? greater(spare, kWarpBits) : lesser(spare, kBlockBits - lesser(targetBits, kWarpBits));
  return lesser(lesser(wanted, ceilLog2(terms)), kBlockBits);
}

/// How many blocks share each target's terms. With more than one, no block has a second set of targets.
SDLC_DEVICE_FUNCTION int64_t sdlc_device_blocks_for_terms(int64_t targets, int64_t terms, int64_t blocks,
                                                          int64_t shift) {
  const int64_t sets = (targets + (kBlockThreads >> shift) - 1) >> (kBlockBits - shift);
  if (sets == 0 || sets > blocks)
    return 1;
  const int64_t available = static_cast<uint32_t>(blocks) / static_cast<uint32_t>(sets);
  return greater<int64_t>(lesser(available, (terms >> shift) / kLeastTerms), 1);
}

} // namespace sdlc::rt::gpu
