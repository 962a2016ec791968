#include "runtime/program/run.h"

#include "runtime/api/architecture.h"
#include "runtime/program/call.h"
#include "runtime/program/inputs.h"
#include "runtime/program/stats_file.h"
#include "runtime/program/summary.h"
#include "runtime/program/ticker.h"

#include <algorithm>
#include <chrono>

namespace sdlc::program {
namespace {

constexpr int kMaxRepeats = 1'000'000;

template <class Body> double secondsOf(const Body &body) {
  const auto start = std::chrono::steady_clock::now();
  body();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::filesystem::path placeOf(const std::string &file) {
  std::error_code unreachable; // Whoever writes the file reports that.
  const std::filesystem::path place = std::filesystem::weakly_canonical(std::filesystem::absolute(file), unreachable);
  return unreachable ? std::filesystem::path(file) : place;
}

/// Where each result goes: to files, or else to standard output.
class Destinations {
public:
  Destinations(const sdlc_kernel &kernel, const RunOptions &options) : kernel(kernel) {
    for (const std::string &text : options.outputs) {
      if (text.find('=') == std::string::npos && kernel.output_count > 0)
        throw UsageError(fmt::format("--out needs the result's name, as in --out {}={}", kernel.outputs[0].name, text));
      const Assignment word(text);
      if (!options.stats.empty() && placeOf(word.value) == placeOf(options.stats))
        rt::fail("--stats {} would replace the result {}; name another file", options.stats, word.name);
      add(findParameter(kernel, rt::outputsOf(kernel), word.name, "result"), word.value);
    }
    if (options.outputFolder.empty())
      return;
    const std::filesystem::path folder = options.outputFolder;
    std::error_code error;
    if (std::filesystem::create_directories(folder, error); error)
      rt::fail("--out-dir {}: {}", options.outputFolder, error.message());
    for (int k = 0; k < kernel.output_count; ++k) {
      std::string name = kernel.outputs[k].name;
      std::ranges::replace(name, '/', '_');
      if (!isSaved(k))
        add(k, folder / (name + (kernel.outputs[k].sparse ? ".npz" : ".npy")));
    }
  }

  void save(std::span<const formats::Array> results, rt::Team &team) const {
    std::vector<formats::Array> arrays;
    for (size_t position : saved)
      arrays.push_back(results[position]);
    files.write(arrays, team);
  }

  void summarizeOthers(std::span<const formats::Array> results) const {
    for (size_t k = 0; k < results.size(); ++k)
      if (!isSaved(k))
        fmt::print("{}\n", summarize(kernel.outputs[k].name, results[k]));
  }

private:
  bool isSaved(size_t position) const { return std::ranges::find(saved, position) != saved.end(); }

  void add(size_t position, const std::string &spec) {
    const sdlc_parameter &parameter = kernel.outputs[position];
    try {
      files.add(parameter.name, spec, kindOf(parameter));
    } catch (const rt::Error &failure) {
      rt::fail("result {}: {}", parameter.name, failure.what());
    }
    saved.push_back(position);
  }

  const sdlc_kernel &kernel;
  formats::Outputs files;
  std::vector<size_t> saved;
};

} // namespace

void RunOptions::declare(CommandLine &line) {
  line.takeInputs();
  line.texts("--out", "NAME=FILE", outputs, "Save a result, in the format of the file's extension");
  line.text("--out-dir", "FOLDER", outputFolder, "Save every other result there, as NAME.npy or NAME.npz");
  line.count("--threads", threads, sdlc_context::kMaxThreads, "Threads to use (default: OpenMP's)");
  line.text("--stats", "FILE", stats, "Write timings and traffic as JSON");
  line.count("--repeat", repeat, kMaxRepeats, "Call the kernel N times, for timing");
  line.unavailable("--ranks", "running on several ranks", {"1"});
  line.unavailable("--s-step", "the s-step rewrite", {"off", "auto"});
  for (const char *option : {"--split", "--mapping", "--machine"})
    line.unavailable(option, "partitioning");
  line.unavailable("--trace", "the timeline");
}

void run(const sdlc_kernel &kernel, const RunOptions &options,
         const std::function<std::function<rt::Schedule>()> &load) {
  rt::requireX86Level(kernel.name, kernel.x86_level);
  const Inputs inputs(kernel, options.inputs);
  const Destinations destinations(kernel, options);
  std::optional<StatsFile> stats;
  if (!options.stats.empty())
    stats.emplace(options.stats);
  const std::function<rt::Schedule> schedule = load();

  sdlc_context context(options.threads);
  rt::Team &team = context.core.team;
  team.run(team.size(), [](int) {}); // Starting threads can take milliseconds, and belongs to no call.
  RunRecord record{kernel.name, team.size()};
  std::vector<formats::Array> arguments, results;
  record.readSeconds = secondsOf([&] { arguments = inputs.read(team); });
  {
    const Ticker ticker(fmt::format("running {}", kernel.name));
    for (int repetition = 0; repetition < options.repeat; ++repetition) {
      results.clear();
      const double seconds = secondsOf([&] { results = call(context, kernel, schedule, arguments); });
      record.calls.push_back({seconds, context.core.statistics});
    }
  }
  arguments.clear();
  record.writeSeconds = secondsOf([&] { destinations.save(results, team); });
  destinations.summarizeOthers(results);
  if (stats)
    stats->write(record);
}

} // namespace sdlc::program
