#pragma once

#include "runtime/api/context.h"
#include "runtime/distributed/ranks.h"

#include <map>

namespace sdlc::rt::api {

/// A context's place among its ranks, and what its partitioned calls keep.
class Member : public Membership {
public:
  /// A collective. It gives the context as many threads as every rank can have.
  static Member &join(sdlc_context &context, Role role, const void *communicator);
  /// Joins the world if the context has no communicator yet.
  static Member &of(sdlc_context &context);

  Member(Role role, const void *communicator) : ranks(role, communicator) {}
  void addTraffic(int64_t call, sdlc_counters &counters) const override;

  Ranks ranks;
  std::map<const sdlc_kernel *, std::unique_ptr<Derived>> kernels; ///< What each kernel's latest call left.
  int64_t stamps = 0;                                              ///< How many sparse handles the ranks have met.
  int64_t latestCall = 0;                                          ///< The one whose traffic `ranks` holds.
};

void addCounts(TrafficCounts counts, sdlc_counters &counters);

/// Replaces each number by the largest that any rank has in its place.
inline void keepLargest(Group &group, std::span<int64_t> numbers) {
  const auto count = static_cast<int64_t>(numbers.size());
  if (count > 0)
    group.allreduce({numbers.data(), &count, 1, Element::Int64}, PlannedValue::Merge::Max);
}

/// Each rank's items, in the order of the ranks. All have equally many.
template <class Item> std::vector<Item> gatherAll(Group &group, std::span<const Item> own) {
  std::vector<Item> all(own.size() * group.size);
  std::ranges::copy(own, all.begin() + own.size() * group.rank);
  std::vector<int64_t> bounds;
  for (int rank = 0; rank <= group.size; ++rank)
    bounds.push_back(rank * own.size_bytes());
  if (!own.empty())
    group.allgather(all.data(), bounds);
  return all;
}

inline int64_t hashOf(std::string_view bytes) { return static_cast<int64_t>(std::hash<std::string_view>()(bytes)); }

} // namespace sdlc::rt::api
