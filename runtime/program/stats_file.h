#pragma once

#include "runtime/core/context.h"
#include "sdlc/runtime.h"

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace sdlc::program {

struct RunRecord {
  struct Call {
    double seconds;
    rt::Statistics statistics;
  };
  std::string kernel;
  int threads = 0;
  double readSeconds = 0;
  double writeSeconds = 0;
  std::vector<Call> calls;
  std::vector<int64_t> peakMemoryBytes; ///< For each rank.

  std::vector<int> grid;
  /// For each input array, how many blocks each axis has.
  std::vector<std::pair<std::string, std::vector<int64_t>>> layouts;
  /// One call's traffic by source line. A collective counts once; messages and bytes are summed over the ranks.
  std::map<std::string, sdlc_counters> lines;
};

/// This process's largest resident size so far.
int64_t peakMemoryBytes();

/// The JSON of `--stats`. A bad path fails before the run, and the file appears whole or not at all.
class StatsFile {
public:
  explicit StatsFile(const std::string &spelling);
  StatsFile(const StatsFile &) = delete;
  ~StatsFile();

  void write(const RunRecord &record);

private:
  [[noreturn]] void failToWrite() const;

  std::string spelling;
  std::filesystem::path path;
  std::filesystem::path draft; ///< Empty for a device or a pipe, which is written directly.
};

} // namespace sdlc::program
