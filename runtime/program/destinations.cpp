#include "runtime/program/destinations.h"

#include "runtime/api/invoke.h"
#include "runtime/program/parameters.h"

#include <algorithm>

namespace sdlc::program {

static std::filesystem::path placeOf(const std::string &file) {
  std::error_code unreachable; // Whoever writes the file reports that.
  const std::filesystem::path place = std::filesystem::weakly_canonical(std::filesystem::absolute(file), unreachable);
  return unreachable ? std::filesystem::path(file) : place;
}

Destinations::Destinations(const sdlc_kernel &kernel, const RunOptions &options) : kernel(kernel) {
  if (!options.plot.empty() && !options.stats.empty() && placeOf(options.plot) == placeOf(options.stats))
    rt::fail("--plot and --stats both name {}; give each its own file", options.plot);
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

bool Destinations::isSaved(size_t position) const { return std::ranges::find(saved, position) != saved.end(); }

void Destinations::add(size_t position, const std::string &spec) {
  const sdlc_parameter &parameter = kernel.outputs[position];
  try {
    files.add(parameter.name, spec, kindOf(parameter));
  } catch (const rt::Error &failure) {
    rt::fail("result {}: {}", parameter.name, failure.what());
  }
  saved.push_back(position);
}

} // namespace sdlc::program
