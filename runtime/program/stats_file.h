#pragma once

#include "runtime/core/context.h"
#include "sdlc/runtime.h"

#include <map>
#include <string>
#include <vector>

namespace sdlc::program {

struct RunRecord {
  struct Call {
    double seconds;
    rt::Statistics statistics;
    sdlc_gpu_counters gpu;
  };
  std::string kernel;
  int threads = 0;
  double readSeconds = 0;
  double writeSeconds = 0;
  std::vector<Call> calls;
  std::vector<int64_t> peakMemoryBytes; ///< For each rank.

  std::string gpuName; ///< Empty for the CPU.

  std::vector<int> grid;
  /// For each input array, how many blocks each axis has.
  std::vector<std::pair<std::string, std::vector<int64_t>>> layouts;
  /// One call's traffic by source line. A collective counts once; messages and bytes are summed over the ranks.
  std::map<std::string, sdlc_counters> lines;
};

/// This process's largest resident size so far.
int64_t peakMemoryBytes();

/// What `--stats` writes.
std::string statsJson(const RunRecord &record);

} // namespace sdlc::program
