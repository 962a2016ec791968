#include "runtime/program/stats_file.h"

#include "runtime/core/error.h"

#include <nlohmann/json.hpp>

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <limits>

namespace sdlc::program {
namespace fs = std::filesystem;

// Unlike getrusage's figure, this one leaves out the memory of the process that started us.
int64_t peakMemoryBytes() {
  std::ifstream status("/proc/self/status");
  int64_t kibibytes = 0;
  for (std::string key; status >> key; status.ignore(std::numeric_limits<std::streamsize>::max(), '\n'))
    if (key == "VmHWM:")
      status >> kibibytes;
  return kibibytes * 1024;
}

static void addRanks(nlohmann::ordered_json &json, const RunRecord &record) {
  using Traffic = sdlc_counters;
  json["ranks"] = record.peakMemoryBytes.size();
  json["grid"] = record.grid;
  json["layouts"] = nlohmann::ordered_json::object();
  for (const auto &[name, blocks] : record.layouts)
    json["layouts"][name] = blocks;
  nlohmann::ordered_json lines = nlohmann::ordered_json::object();
  for (const auto &[key, member] : {std::pair{"collectives", &Traffic::collectives},
                                    {"allreduces", &Traffic::allreduces},
                                    {"exchanges", &Traffic::exchanges},
                                    {"messages", &Traffic::messages},
                                    {"bytes_sent", &Traffic::bytes_sent},
                                    {"fallbacks", &Traffic::fallbacks}}) {
    int64_t total = 0;
    for (const auto &[line, traffic] : record.lines) {
      lines[line][key] = traffic.*member;
      total += traffic.*member;
    }
    json[key] = total;
  }
  json["lines"] = lines;
  json["rank_peak_memory_bytes"] = record.peakMemoryBytes;
}

StatsFile::StatsFile(const std::string &spelling) : spelling(spelling), path(spelling) {
  if (fs::is_directory(path))
    rt::fail("--stats {}: that is a folder; name a file", spelling);
  if (spelling.starts_with("/dev/std") || fs::is_other(path))
    return;
  path = fs::weakly_canonical(fs::absolute(path));
  if (access(path.parent_path().c_str(), W_OK | X_OK) != 0)
    failToWrite();
  draft = path.parent_path() / fmt::format(".sdlc-stats-{}", getpid());
}

StatsFile::~StatsFile() {
  if (!draft.empty())
    unlink(draft.c_str());
}

void StatsFile::failToWrite() const { rt::fail("--stats {}: cannot write there: {}", spelling, std::strerror(errno)); }

void StatsFile::write(const RunRecord &record) {
  const RunRecord::Call &first = record.calls.front();
  nlohmann::ordered_json json{{"kernel", record.kernel},
                              {"kernel_seconds", first.seconds},
                              {"inspection_seconds", first.statistics.inspectionSeconds},
                              {"sweeps", first.statistics.sweeps},
                              {"bytes_moved", first.statistics.bytesMoved},
                              {"threads", record.threads},
                              {"peak_memory_bytes", std::ranges::max(record.peakMemoryBytes)},
                              {"read_seconds", record.readSeconds},
                              {"write_seconds", record.writeSeconds},
                              {"blocks", first.statistics.blocks},
                              {"accepted_steps", first.statistics.acceptedSteps},
                              {"fallback_steps", first.statistics.fallbackSteps}};
  addRanks(json, record);
  for (const RunRecord::Call &call : record.calls) {
    json["call_seconds"].push_back(call.seconds);
    json["call_inspection_seconds"].push_back(call.statistics.inspectionSeconds);
  }
  std::fflush(stdout);
  std::ofstream file(draft.empty() ? path : draft, draft.empty() ? std::ios::app : std::ios::trunc);
  file << json.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) << '\n';
  file.close();
  if (!file || (!draft.empty() && std::rename(draft.c_str(), path.c_str()) != 0))
    failToWrite();
}

} // namespace sdlc::program
