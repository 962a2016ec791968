#include "runtime/distributed/sparse/ring_shelf.h"

#include <chrono>

namespace sdlc::rt::sparse {

const SharedLayout *RingShelf::find(Context &context, Group &group, const RingLoop &loop, const Make &make) {
  auto found = std::ranges::find_if(all, [&](const Kept &kept) {
    RingLoop recounted = loop;
    recounted.count = kept.loop.count;
    return kept.lastCall == context.call && kept.loop == recounted;
  });
  if (found == all.end())
    found =
        std::ranges::find_if(all, [&](const Kept &kept) { return kept.loop == loop && kept.sStep == context.sStep; });
  Kept &kept = found != all.end() ? *found : add(context, loop, make);
  kept.lastCall = context.call;
  if (kept.layout) {
    kept.layout->rings->group = &group;
    kept.layout->rings->exchange.clearList(); // A call that failed may have left some.
  }
  return kept.layout.get();
}

RingShelf::Kept &RingShelf::add(Context &context, const RingLoop &loop, const Make &make) {
  const auto start = std::chrono::steady_clock::now();
  Kept made{loop, context.sStep, context.call, make()};
  all.reserve(all.size() + 1);
  ++changes;
  std::erase_if(all, [&](const Kept &kept) { return kept.lastCall != context.call; });
  context.statistics.inspectionSeconds +=
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return all.emplace_back(std::move(made));
}

} // namespace sdlc::rt::sparse
