// Plans a call without its data or its ranks, for test_planner.py, and prints the layout as JSON:
//   planner-probe MODEL RANKS WORD...
// Each input is a word: extents as 100x20, with /ENTRIES if sparse and @BLOCKS if the caller holds it, or =VALUE for a
// scalar. The others are --split=VALUE, --machine=FILE, and --exhaustive, which also scores every placement.

#include "runtime/core/error.h"
#include "runtime/planner/costs.h"
#include "runtime/planner/machine_file.h"

#include <fmt/ranges.h>

#include <chrono>
#include <fstream>
#include <sstream>

using namespace sdlc::rt;

namespace {

/// Reads 100x20.
template <class T> std::vector<T> readExtents(std::istream &text) {
  std::vector<T> extents(1);
  for (text >> extents.back(); text.peek() == 'x'; text >> extents.emplace_back())
    text.ignore();
  return extents;
}

InputSize readSize(const std::string &word) {
  std::istringstream text(word);
  InputSize size;
  if (word[0] != '=')
    size.extents = readExtents<int64_t>(text);
  for (char mark = 0; text >> mark;) {
    if (mark == '@')
      size.heldBlocks = readExtents<int>(text);
    else
      text >> (mark == '/' ? size.entries : size.value);
  }
  return size;
}

/// Of the placement in `costs`, counting each constraint that it breaks.
Score scoreOf(Costs &costs) {
  const std::vector<GridAxes> &axes = costs.placement.gridAxes;
  costs.allowInner(costs.splitsInner());
  Score score = costs.floor();
  for (int c = 0; c < std::ssize(axes); ++c) {
    if (costs.model.classes[c].leader != c)
      continue;
    score += costs.ofClass(c);
    score.violations += !costs.maySplit(c) && axes[c] != 0;
    for (const int other : costs.model.classes[c].apart)
      score.violations += (axes[c] & axes[other]) != 0;
  }
  for (int step = 0; step < std::ssize(costs.model.steps); ++step)
    score += costs.ofStep(step);
  return score;
}

Score leastScore(Costs &costs, size_t firstFree) {
  if (firstFree == costs.model.classes.size())
    return scoreOf(costs);
  GridAxes &axes = costs.placement.gridAxes[firstFree];
  Score least = leastScore(costs, firstFree + 1);
  for (axes = costs.wholeGrid(); axes > 0; --axes)
    least = std::min(least, leastScore(costs, firstFree + 1));
  return least;
}

std::string spell(const Score &score) {
  return fmt::format("[{}, {}, {}]", score.violations, score.waste, score.nanoseconds);
}

} // namespace

int main(int argc, char **argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  std::stringstream json;
  json << std::ifstream(words.at(0)).rdbuf();
  const Planner planner(json.str());
  PlanRequest request{.ranks = std::stoi(words.at(1))};
  std::vector<std::string> splits;
  bool exhaustive = false;
  for (const std::string &word : std::span(words).subspan(2)) {
    const std::string value = word.substr(word.find('=') + 1);
    if (word.starts_with("--split="))
      splits.push_back(value);
    else if (word.starts_with("--machine="))
      request.machine = readMachine(value);
    else if (word == "--exhaustive")
      exhaustive = true;
    else
      request.inputs.push_back(readSize(word));
  }
  request.splits = planner.choose(splits);
  const auto start = std::chrono::steady_clock::now();
  const Layout layout = planner.plan(request);
  const std::chrono::duration<double> planning = std::chrono::steady_clock::now() - start;

  const Model model(json.str());
  Costs costs(model, request);
  costs.setGrid(layout.placement.grid);
  costs.placement = layout.placement;
  const Score score = scoreOf(costs);
  costs.setGrid(layout.placement.grid);
  fmt::print(R"({{"description": "{}", "grid": {}, "grid_axes": {}, "compute": {}, "latency": {}, "bandwidth": {}, )"
             R"("bytes": {}, "planning_seconds": {}, "score": {}, "least_on_grid": {}}})"
             "\n",
             planner.describe(layout.placement), layout.placement.grid, layout.placement.gridAxes,
             layout.seconds.compute, layout.seconds.latency, layout.seconds.bandwidth, layout.bytes, planning.count(),
             spell(score), exhaustive ? spell(leastScore(costs, 0)) : "null");
  return 0;
} catch (const Error &error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
