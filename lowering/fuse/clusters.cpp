// Clusters stand in one sequence, so no grouping can make a cycle. Each stage first joins the legal cluster with which
// it shares most data; then, from the last to the first, each sinks to a later cluster if that moves fewer bytes.
#include "lowering/fuse/clusters.h"

namespace sdlc::lowering {
namespace {

constexpr size_t kMaxStages = 32;
/// A stage considers this many clusters, which keeps the search linear.
constexpr int kWindow = 12;

/// Extents are unknown, so an array counts as far larger than any of lower rank.
int64_t weightOf(Value array) { return isArray(array) ? int64_t{1} << (4 * std::min(rankOf(array), 12)) : 0; }

/// The array whose memory this one may turn out to be, or null.
Value sharedWith(Value array) {
  return TypeSwitch<Operation *, Value>(array.getDefiningOp() != nullptr ? array.getDefiningOp()
                                                                         : array.getParentBlock()->getParentOp())
      .Case<ReshapeOp, HaloOp, GatherOp, Move>([](auto op) { return op.getArray(); })
      .Default(Value());
}

class Clustering {
public:
  void add(Operation *op);
  Segment finish(Operation *end);

private:
  struct Edge {
    int node;
    bool mayShare; ///< The two may stand at the same place.
  };
  struct Node {
    Operation *op;
    std::optional<Stage> stage;
    int place = 0; ///< A stage's cluster, or the cluster that another op follows.
    SmallVector<Edge> successors;
  };

  /// Makes the newest node come after another.
  void follow(int earlier, bool fusable);
  void followDependences();
  bool accepts(int cluster, const Stage &stage) const;
  int64_t traffic(int cluster) const;
  int64_t costOfMove(int node, int cluster);
  void move(int node, int cluster);
  void sink(int node);

  std::vector<Node> nodes;
  DenseMap<Operation *, int> numbers;
  DenseMap<Value, SmallVector<int>> readers;
  std::vector<SmallVector<int>> members{1};
  int lastGuard = -1, lastCheck = -1;
};

void Clustering::follow(int earlier, bool fusable) {
  if (earlier < 0)
    return;
  Node &node = nodes.back();
  const bool mayShare = !node.stage || fusable;
  nodes[earlier].successors.push_back({static_cast<int>(nodes.size()) - 1, mayShare});
  node.place = std::max(node.place, nodes[earlier].place + (mayShare ? 0 : 1));
}

void Clustering::followDependences() {
  const int number = static_cast<int>(nodes.size()) - 1;
  const Node &node = nodes.back();
  // An update comes after the readers of the old array, or it could not be done in place.
  if (node.stage)
    for (Value init : node.stage->inits())
      if (isArray(init) && !isFresh(init))
        for (int reader : readers.lookup(init))
          follow(reader, false);
  for (Value value : usedValues(node.op)) {
    for (Value array = value; array && isArray(array); array = sharedWith(array))
      readers[array].push_back(number);
    auto producer = numbers.find(value.getDefiningOp());
    if (producer == numbers.end())
      continue;
    const std::optional<Stage> &source = nodes[producer->second].stage;
    follow(producer->second,
           node.stage && source && node.stage->lagBehind(*source, cast<OpResult>(value).getResultNumber()));
  }
  if (!isPure(node.op))
    follow(lastGuard, false);
  // Routines rely on every check, and messages keep their order.
  if (isa<CallOp, InspectOp, RequireOp>(node.op) && !isGuard(node.op))
    follow(lastCheck, false);
  if (isGuard(node.op))
    lastGuard = number;
  else if (isa<RequireOp>(node.op))
    lastCheck = number;
}

bool Clustering::accepts(int cluster, const Stage &stage) const {
  return cluster > 0 && !members[cluster].empty() && members[cluster].size() < kMaxStages &&
         llvm::all_of(members[cluster], [&](int member) { return stage.sharesRows(*nodes[member].stage); });
}

/// What a cluster reads from memory and leaves there.
int64_t Clustering::traffic(int cluster) const {
  auto isMember = [&](Operation *op) {
    auto found = numbers.find(op);
    if (found == numbers.end() && op != nullptr)
      found = numbers.find(op->getParentOp());
    return found != numbers.end() && nodes[found->second].stage && nodes[found->second].place == cluster;
  };
  SmallPtrSet<Value, 16> moved;
  for (int member : members[cluster]) {
    for (const Access &read : nodes[member].stage->space.reads)
      if (!isMember(read.array.getDefiningOp()))
        moved.insert(read.array);
    for (Value result : nodes[member].op->getResults())
      if (!llvm::all_of(result.getUsers(), isMember))
        moved.insert(result);
  }
  int64_t total = 0;
  for (Value array : moved)
    total += weightOf(array);
  return total;
}

void Clustering::move(int node, int cluster) {
  llvm::erase(members[nodes[node].place], node);
  members[cluster].insert(llvm::upper_bound(members[cluster], node), node);
  nodes[node].place = cluster;
}

int64_t Clustering::costOfMove(int node, int cluster) {
  const int home = nodes[node].place;
  const int64_t before = traffic(home) + traffic(cluster);
  move(node, cluster);
  const int64_t after = traffic(home) + traffic(cluster);
  move(node, home);
  return after - before;
}

void Clustering::add(Operation *op) {
  const int number = static_cast<int>(nodes.size());
  Node &node = nodes.emplace_back(Node{op});
  if (isStage(op))
    node.stage.emplace(op);
  followDependences();
  numbers[op] = number;
  if (!node.stage)
    return;
  const int earliest = node.place, alone = static_cast<int>(members.size());
  node.place = alone;
  members.push_back({number});
  int best = alone;
  int64_t bestCost = 1;
  for (int cluster = std::max(earliest, alone - kWindow); cluster < alone; ++cluster)
    if (accepts(cluster, *node.stage))
      if (const int64_t cost = costOfMove(number, cluster); cost < bestCost)
        std::tie(best, bestCost) = std::pair{cluster, cost};
  move(number, best);
  if (best != alone)
    members.pop_back();
}

void Clustering::sink(int node) {
  int latest = std::min(nodes[node].place + kWindow, static_cast<int>(members.size()) - 1);
  for (const Edge &edge : nodes[node].successors)
    latest = std::min(latest, nodes[edge.node].place - (edge.mayShare ? 0 : 1));
  int best = nodes[node].place;
  int64_t bestCost = 0;
  for (int cluster = best + 1; cluster <= latest; ++cluster) {
    if (!accepts(cluster, *nodes[node].stage))
      continue;
    // At equal cost it goes to its reader, which lets its own producers follow.
    const int64_t cost = costOfMove(node, cluster);
    const bool read = llvm::any_of(nodes[node].successors, [&](const Edge &edge) {
      return nodes[edge.node].stage && nodes[edge.node].place == cluster;
    });
    if (cost < bestCost || (cost == bestCost && read))
      std::tie(best, bestCost) = std::pair{cluster, cost};
  }
  move(node, best);
}

Segment Clustering::finish(Operation *end) {
  for (int node = static_cast<int>(nodes.size()); node-- > 0;)
    if (nodes[node].stage)
      sink(node);
  Segment segment{SmallVector<Cluster, 0>(members.size()), end};
  for (Node &node : nodes) {
    if (node.stage)
      segment.clusters[node.place].stages.push_back(std::move(*node.stage));
    else
      segment.clusters[node.place].followers.push_back(node.op);
  }
  return segment;
}

} // namespace

SmallVector<Segment, 0> clusterBlock(Block &block) {
  SmallVector<Segment, 0> segments;
  Clustering clustering;
  for (Operation &op : block) {
    if (isa<LoopOp, scf::IfOp, BreakIfOp, PrintOp>(op) || op.hasTrait<OpTrait::IsTerminator>())
      segments.push_back(std::exchange(clustering, {}).finish(&op));
    else
      clustering.add(&op);
  }
  return segments;
}

} // namespace sdlc::lowering
