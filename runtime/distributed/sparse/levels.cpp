// Breadth-first search across ranks, one level in each collective step.
#include "runtime/distributed/sparse/graph.h"
#include "runtime/sparse/simd.h"

#include <utility>

namespace sdlc::rt::sparse {
namespace {

class LevelSearch {
public:
  LevelSearch(const Graph &graph, int64_t mostSteps)
      : graph(graph), stepsLeft(mostSteps), marks(graph.size() + graph.ghosts.size(), Unseen), found(marks.size() + 1) {
    // Vertices that are never reached, such as those without neighbours, stay in level 0.
    levels = {std::vector<int32_t>(graph.size(), 0), 1};
  }

  std::optional<Clustering> run() {
    // The levels around a far end are narrower. A small component's width does not matter.
    const int64_t smallComponent = graph.split.extent / (8 * int64_t{graph.group.size});
    for (int64_t root = nextRoot(); root < graph.split.extent && stepsLeft > 0; root = nextRoot()) {
      const int64_t firstLevel = levels.count;
      if (expand(root, Scouted) > smallComponent && !isTooWide && stepsLeft > levels.count - firstLevel) {
        levels.count = firstLevel;
        expand(lowest(rim), Final);
      }
      if (isTooWide)
        return std::nullopt;
    }
    return std::move(levels);
  }

  bool startsTooWide() {
    if (const int64_t root = nextRoot(); root < graph.split.extent)
      expand(root, Scouted);
    return isTooWide;
  }

private:
  enum Mark : uint8_t { Unseen, Scouted, Final };

  /// The least index that any rank proposes as a vertex, or the extent if all propose their size.
  int64_t lowest(int64_t vertex) const {
    const int64_t index = vertex < graph.size() ? graph.indexOf(vertex) : graph.split.extent;
    return allreduced<1>(graph.group, {index}, PlannedValue::Merge::Min)[0];
  }

  int64_t nextRoot() {
    const auto isLinked = [&](int64_t vertex) {
      return std::ranges::any_of(graph.neighboursOf(vertex), [&](int32_t other) { return other != vertex; });
    };
    while (candidate < graph.size() && (marks[candidate] != Unseen || !isLinked(candidate)))
      ++candidate;
    return lowest(candidate);
  }

  /// Numbers the levels of a component, and returns its size.
  int64_t expand(int64_t root, Mark mark) {
    const auto enter = [&](int64_t index) {
      if (const int64_t vertex = index - graph.split.origin; std::exchange(marks[vertex], mark) != mark)
        frontier.push_back(static_cast<int32_t>(vertex));
    };
    if (contains(blockOf(graph.split), root))
      enter(root);
    int64_t total = 0;
    for (int64_t width = 1; width > 0; width = totalOf(graph.group, std::ssize(frontier))) {
      isTooWide = 4 * width > graph.split.extent;
      if (isTooWide || stepsLeft-- <= 0)
        break;
      total += width;
      rim = frontier.empty() ? graph.size() : frontier.back();
      const std::span<const int32_t> reached = scan(mark);
      ++levels.count;
      frontier.clear();
      Outbox<int32_t> outbox(graph.split);
      for (const int32_t vertex : reached) {
        if (vertex < graph.size())
          frontier.push_back(vertex);
        else
          outbox.toOwnerOf(graph.indexOf(vertex)).push_back(graph.ghosts[vertex - graph.size()]);
      }
      for (const Parcel &parcel : outbox.deliver())
        std::ranges::for_each(itemsOf<int32_t>(parcel), enter);
    }
    return total;
  }

  /// Gives the frontier its level. Marks and returns its new neighbours, without a branch on whether they are new.
  std::span<const int32_t> scan(Mark mark) {
    constexpr size_t kAhead = 12;
    Mark *const marked = marks.data();
    int32_t *next = found.data();
    for (size_t at = 0; at < frontier.size(); ++at) {
      if (at + 2 * kAhead < frontier.size()) {
        prefetch(&graph.offsets[frontier[at + 2 * kAhead]], 0);
        const std::span<const int32_t> upcoming = graph.neighboursOf(frontier[at + kAhead]);
        prefetch(upcoming.data(), 0);
        prefetch(upcoming.data() + upcoming.size(), -1);
      }
      levels.clusterOf[frontier[at]] = static_cast<int32_t>(levels.count);
      for (const int32_t neighbour : graph.neighboursOf(frontier[at])) {
        *next = neighbour;
        next += std::exchange(marked[neighbour], mark) != mark ? 1 : 0;
      }
    }
    return {found.data(), next};
  }

  const Graph &graph;
  int64_t stepsLeft;
  std::vector<Mark> marks; ///< A ghost is marked once its owner has been told.
  std::vector<int32_t> found, frontier;
  int64_t candidate = 0; ///< No vertex before it can be a root.
  int64_t rim = 0;       ///< A vertex of the latest level, if this rank has one.
  Clustering levels;
  bool isTooWide = false;
};

} // namespace

bool spreadsFast(const Graph &graph) {
  constexpr int64_t kFewSteps = 24;
  return LevelSearch(graph, kFewSteps).startsTooWide();
}

std::optional<Clustering> findLevels(const Graph &graph, int64_t mostSteps) {
  return LevelSearch(graph, mostSteps).run();
}

} // namespace sdlc::rt::sparse
