// Two partitioners serve in turn. The levels of a breadth-first search cut a scrambled mesh into slabs, for the price
// of some dozens of products. PT-Scotch finds compact parts of any graph, for the price of a thousand.
#include "runtime/distributed/sparse/repartition.h"

#include "runtime/planner/machine.h"

#include <malloc.h>

#include <cmath>

namespace sdlc::rt::sparse {
namespace {

constexpr int64_t kFewestRowsPerRank = 64;

/// Seconds for each entry: of a search and a move, and of each of PT-Scotch's rounds of bisection.
constexpr double kSearchSeconds = 30e-9, kScotchSeconds = 150e-9;
/// Messages, one after another, in each round of bisection.
constexpr double kScotchMessages = 2000;
/// What a product pays for a remote entry beyond a local one, if the ghosts fit a core's cache and if not.
constexpr double kCachedEntrySeconds = 0.5e-9, kMissedEntrySeconds = 3e-9;
/// Packing one ghost.
constexpr double kGhostSeconds = 1e-9;
/// What each entry of a well-ordered matrix may lose with its diagonals.
constexpr double kLostOrderSeconds = 0.3e-9;

/// Counts for the mean rank, which all ranks agree on.
struct Census {
  template <class T> Census(const ColumnCut<T> &cut, const Split &split) {
    std::vector<int32_t> columns;
    columns.reserve(cut.remoteEntries());
    int64_t far = 0;
    for (int64_t row = 0; row < cut.whole.rows; ++row) {
      cut.forRemote(row, [&](int32_t column, T) {
        columns.push_back(column);
        far += std::abs(split.origin + row - column) > split.extent / 8 ? 1 : 0;
      });
    }
    Group &group = groupOf(split);
    const auto totals =
        allreduced<4>(group, {cut.whole.entries(), cut.remoteEntries(), far, std::ssize(numberGhosts(columns))},
                      PlannedValue::Merge::Add);
    const auto meanOf = [&](int64_t total) { return static_cast<double>(total) / group.size; };
    rows = meanOf(split.extent);
    entries = meanOf(totals[0]);
    remoteEntries = meanOf(totals[1]);
    ghosts = meanOf(totals[3]);
    isScrambled = 10 * totals[2] > totals[0];
  }

  double rows, entries, remoteEntries, ghosts;
  bool isScrambled;
};

class Model {
public:
  Model(const Context &context, const Split &split, int64_t elementBytes, int64_t products)
      : machine(context.machine != nullptr ? *context.machine : Machine{}),
        link(machine.link(split.ranks->world().size, context.team.size())), ranks(groupOf(split).size),
        elementBytes(static_cast<double>(elementBytes)), products(static_cast<double>(products)) {}

  /// The collective steps that a search may take and still repay itself, and cost less than PT-Scotch.
  int64_t searchSteps(const Census &census) const {
    const double spare =
        std::min(products * borderSeconds(census), scotchSeconds(census)) - kSearchSeconds * census.entries;
    const double step = link.latency * (2 * Machine::rounds(ranks) + neighbours(census));
    return census.isScrambled ? static_cast<int64_t>(std::clamp(spare / step, 0.0, 1e9)) : 0;
  }

  /// A mesh is taken to be three-dimensional, where parts have the most surface. Other graphs have no small cuts. The
  /// count of products is only a limit, and half of it is trusted.
  bool repaysScotch(const Census &census, bool isMesh) const {
    const double surface = 6 * std::pow(census.rows, 2.0 / 3) * (1 - std::pow(ranks, -1.0 / 3));
    const double saved = std::min(1 - surface / std::max(census.ghosts, 1.0), isMesh ? 1 : 0.25);
    const double gain = saved * borderSeconds(census) - (census.isScrambled ? 0 : kLostOrderSeconds * census.entries);
    return products / 2 * gain > scotchSeconds(census);
  }

private:
  double scotchSeconds(const Census &census) const {
    return (Machine::rounds(ranks) + 1) * (kScotchSeconds * census.entries + kScotchMessages * link.latency);
  }
  double neighbours(const Census &census) const {
    return std::min<double>(ranks - 1, census.isScrambled ? census.ghosts : 2);
  }

  /// What one product spends on remote entries.
  double borderSeconds(const Census &census) const {
    const bool isCached = census.ghosts * elementBytes <= static_cast<double>(machine.l2Bytes);
    return census.remoteEntries * (isCached ? kCachedEntrySeconds : kMissedEntrySeconds) +
           census.ghosts * (kGhostSeconds + elementBytes / link.bandwidth) +
           std::max(neighbours(census) - 2, 0.0) * link.latency;
  }

  const Machine machine;
  const Link link;
  const int ranks;
  const double elementBytes, products;
};

/// Whether these ranks for the vertices leave clearly fewer edges between ranks than there are now.
bool cutsLess(const Graph &graph, std::vector<int32_t> ranks) {
  graph.share(ranks);
  int64_t before = 0, after = 0;
  for (int64_t vertex = 0; vertex < graph.size(); ++vertex) {
    for (const int32_t neighbour : graph.neighboursOf(vertex)) {
      before += neighbour >= graph.size() ? 1 : 0;
      after += ranks[neighbour] != ranks[vertex] ? 1 : 0;
    }
  }
  return totalOf(graph.group, 9 * before - 10 * after) > 0;
}

} // namespace

template <class T>
HeldMatrix<T> repartition(ColumnCut<T> &cut, const Split &split, int64_t products, Context &context, Moves &moves) {
  HeldMatrix<T> moved;
  if (split.extent < kFewestRowsPerRank * groupOf(split).size)
    return moved;
  const Model model(context, split, sizeof(T), products);
  Census census(cut, split);
  const auto adopt = [&](Graph &graph, const Clustering &clustering) {
    const std::vector<int32_t> ranks = ranksOf(graph, clustering);
    if (!cutsLess(graph, ranks))
      return false;
    cut.bounds = {};
    moved = moveRows(cut.whole, graph, moves.steps.emplace_back(Halo::sending(graph.group, ranks)));
    cut = ColumnCut<T>(moved.matrix, blockOf(split), context.team);
    return true;
  };

  const int64_t steps = model.searchSteps(census);
  if (steps == 0 && !model.repaysScotch(census, true))
    return moved;
  const bool isDirected = !hasSymmetricPattern(cut.whole, split);
  // Adding the transpose is costly, and in vain for such as a web graph.
  bool isMesh = !isDirected || !spreadsFast(Graph(cut.whole, split, false, context.team));
  if (isMesh && steps > 0) {
    Graph graph(cut.whole, split, isDirected, context.team);
    const std::optional<Clustering> levels = findLevels(graph, steps);
    isMesh = levels.has_value();
    if (levels && adopt(graph, *levels))
      census = Census(cut, split);
  }
  if (model.repaysScotch(census, isMesh)) {
    Graph graph(cut.whole, split, isDirected, context.team);
    if (const std::optional<Clustering> parts = partitionWithScotch(graph))
      adopt(graph, *parts);
  }
  malloc_trim(0); // The heap would keep the graph's memory while the layout is packed.
  return moved;
}

template HeldMatrix<float> repartition(ColumnCut<float> &, const Split &, int64_t, Context &, Moves &);
template HeldMatrix<double> repartition(ColumnCut<double> &, const Split &, int64_t, Context &, Moves &);

} // namespace sdlc::rt::sparse
