#include "lowering/gpu/nest_plan.h"

#include "lowering/analysis/elements.h"
#include "lowering/analysis/loop_plan.h"

namespace sdlc::lowering {
namespace {

using Kind = Subscript::Kind;

/// Heavier bodies hide the latency of their loads anyway, and copies of them would take registers.
constexpr int kLightBody = 40;
constexpr size_t kFewReads = 12;
constexpr int kWideBytes = 16, kRowsInRun = 4;

int lastAxisOf(const Access &access) {
  if (access.subscripts.empty())
    return -1;
  const Subscript &last = access.subscripts.back();
  return last.kind == Kind::Entry ? 1 : last.kind == Kind::Affine ? last.axis : -1;
}

/// In the order of memory, but last the axis along which most data is contiguous.
SmallVector<int> coalescingOrder(const IndexSpace &space) {
  SmallVector<int> order = memoryOrder(space);
  SmallVector<double> votes(space.rank());
  for (const Access &access : llvm::concat<const Access>(space.reads, space.writes))
    if (const int axis = lastAxisOf(access); axis >= 0)
      votes[axis] += std::ldexp(1.0, 2 * std::popcount(access.axes()));
  if (!order.empty()) {
    auto best = llvm::max_element(llvm::reverse(order), [&](int a, int b) { return votes[a] < votes[b]; });
    std::rotate(std::prev(best.base()), best.base(), order.end());
  }
  return order;
}

void chooseRun(NestPlan &plan, MapOp map, const IndexSpace &space, int sweepAxis) {
  if (space.rank() == 0)
    return;
  const bool light = arithmeticCost(map) <= kLightBody && space.reads.size() <= kFewReads;
  const auto accesses = llvm::concat<const Access>(space.reads, space.writes);
  if (space.rank() == 1 || (sweepAxis <= 0 && collapses(map, space, 0))) {
    int widest = 4;
    for (const Access &access : accesses)
      if (access.axes() != 0)
        widest = std::max(widest, bytesOf(access.array.getType()));
    plan.isFlat = true;
    plan.targets = {plan.runAxis = static_cast<int>(space.rank()) - 1};
    plan.run = light ? kWideBytes / widest : 1;
    return;
  }
  // Rows of a stencil share their loads, and a transposing access uses whole sectors.
  const int fastest = plan.targets.back();
  plan.runAxis = plan.targets.end()[-2];
  for (const Access &access : accesses)
    if (const int axis = lastAxisOf(access); axis >= 0 && axis != fastest && access.separates(fastest))
      plan.runAxis = axis;
  plan.run = light ? kRowsInRun : 1;
}

} // namespace

SmallVector<NestPlan, 1> planNests(MapOp map, const IndexSpace &space, int sweepAxis) {
  const SmallVector<int> order = coalescingOrder(space);
  const AxisSet entries = map.isSparse() ? axisBit(1) : 0;
  auto listOf = [&](AxisSet axes) {
    SmallVector<int> list = llvm::filter_to_vector(order, [&](int axis) { return (axes & axisBit(axis)) != 0; });
    // Only the outermost may have an extent that changes from row to row.
    if (auto *column = llvm::find(list, 1); map.isSparse() && column != list.end())
      std::rotate(list.begin(), column, column + 1);
    return list;
  };
  SmallVector<NestPlan, 1> plans;
  auto planFor = [&](AxisSet targets, AxisSet terms) -> NestPlan & {
    NestPlan plan{listOf(targets), listOf(terms)};
    plan.serial = llvm::filter_to_vector(llvm::seq<int>(space.rank()),
                                         [&](int axis) { return ((targets | terms) & axisBit(axis)) == 0; });
    plan.termsAreAdjacent = !plan.terms.empty() && (targets == 0 || !llvm::is_contained(plan.targets, order.back()));
    auto *same =
        llvm::find_if(plans, [&](auto &old) { return old.targets == plan.targets && old.terms == plan.terms; });
    return same != plans.end() ? *same : plans.emplace_back(plan);
  };

  SmallVector<size_t> pointwise;
  for (auto [result, write] : llvm::enumerate(space.writes)) {
    AxisSet separate = 0;
    for (int axis : order)
      separate |= write.separates(axis) ? axisBit(axis) : 0;
    if (map.isSparse() && !write.separates(0))
      separate &= ~entries; // Columns repeat from row to row.
    if (!isArray(write.array) || separate == space.allAxes())
      pointwise.push_back(result);
    else if (cast<StoreOp>(write.op).getCombiner() != Combiner::Assign && (write.axes() & ~separate) == 0 &&
             (separate & entries) == 0)
      // Where rows are terms, each thread runs through its rows' entries.
      planFor(separate, space.allAxes() & ~separate & ~(write.separates(0) ? 0 : entries)).summed.push_back(result);
    else
      planFor(separate & ~entries, separate & entries).direct.push_back(result);
  }
  if (plans.empty()) {
    NestPlan &plan = planFor(space.allAxes() & ~entries, entries);
    if (!map.isSparse())
      chooseRun(plan, map, space, sweepAxis);
  }
  // These may overwrite what the others read, so they come last.
  plans.back().direct.append(pointwise);
  return plans;
}

} // namespace sdlc::lowering
