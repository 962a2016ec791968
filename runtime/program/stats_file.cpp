#include "runtime/program/stats_file.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <fstream>
#include <limits>

namespace sdlc::program {

// Unlike getrusage's figure, this one leaves out the memory of the process that started us.
int64_t peakMemoryBytes() {
  std::ifstream status("/proc/self/status");
  int64_t kibibytes = 0;
  for (std::string key; status >> key; status.ignore(std::numeric_limits<std::streamsize>::max(), '\n'))
    if (key == "VmHWM:")
      status >> kibibytes;
  return kibibytes * 1024;
}

static nlohmann::ordered_json gpuJson(const std::string &name, const sdlc_gpu_counters &counters) {
  return {{"name", name},
          {"device", counters.device},
          {"launches", counters.launches},
          {"library_calls", counters.library_calls},
          {"synchronizations", counters.synchronizations},
          {"input_copies", counters.input_copies},
          {"input_bytes", counters.input_bytes},
          {"result_copies", counters.result_copies},
          {"result_bytes", counters.result_bytes},
          {"other_uploads", counters.other_uploads},
          {"other_upload_bytes", counters.other_upload_bytes},
          {"other_downloads", counters.other_downloads},
          {"other_download_bytes", counters.other_download_bytes},
          {"streamed_bytes", counters.streamed_bytes},
          {"host_operations", counters.host_operations}};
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

std::string statsJson(const RunRecord &record) {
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
  if (!record.gpuName.empty())
    json["gpu"] = gpuJson(record.gpuName, first.gpu);
  for (const RunRecord::Call &call : record.calls) {
    json["call_seconds"].push_back(call.seconds);
    json["call_inspection_seconds"].push_back(call.statistics.inspectionSeconds);
  }
  return json.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + '\n';
}

} // namespace sdlc::program
