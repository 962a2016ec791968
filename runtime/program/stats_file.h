#pragma once

#include "runtime/core/context.h"

#include <filesystem>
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
};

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
