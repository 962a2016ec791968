#include "lowering/partition/regrouping.h"

namespace sdlc::lowering {

Regrouping::Regrouping(ArrayRef<Value> fromExtents, ArrayRef<Value> toExtents) {
  auto longAxes = [](ArrayRef<Value> extents) {
    return llvm::filter_to_vector(llvm::seq<int>(extents.size()),
                                  [&](int axis) { return !extents[axis] || !matchPattern(extents[axis], m_One()); });
  };
  from = longAxes(fromExtents);
  to = longAxes(toExtents);
  for (int end = 0; end < 2; ++end) {
    while (!from.empty() && !to.empty() && fromExtents[from.back()] == toExtents[to.back()])
      kept.emplace_back(from.pop_back_val(), to.pop_back_val());
    std::ranges::reverse(from);
    std::ranges::reverse(to);
  }
}

} // namespace sdlc::lowering
