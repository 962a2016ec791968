#include "runtime/distributed/files/collectives.h"

#include <numeric>

namespace sdlc::files {

void allreduce(rt::Group &group, std::span<int64_t> values, Merge how) {
  const int64_t count = std::ssize(values);
  group.allreduce({values.data(), &count, 1, rt::Element::Int64}, how);
}

int64_t allreduce(rt::Group &group, int64_t value, Merge how) {
  allreduce(group, std::span(&value, 1), how);
  return value;
}

std::vector<int64_t> boundsOf(rt::Group &group, int64_t count) {
  std::vector<int64_t> bounds = group.allgather(count);
  bounds.push_back(0);
  std::exclusive_scan(bounds.begin(), bounds.end(), bounds.begin(), int64_t{0});
  return bounds;
}

std::vector<Box> allgather(rt::Group &group, const Box &own) {
  const int64_t axes = std::ssize(own.shape);
  std::vector<int64_t> numbers(2 * axes * group.size), bounds;
  std::ranges::copy(own.shape, std::ranges::copy(own.origin, numbers.begin() + 2 * axes * group.rank).out);
  for (int rank = 0; rank <= group.size; ++rank)
    bounds.push_back(16 * axes * rank);
  if (axes > 0)
    group.allgather(numbers.data(), bounds);
  std::vector<Box> boxes;
  for (auto next = numbers.begin(); std::ssize(boxes) < group.size; next += 2 * axes)
    boxes.push_back({std::vector(next, next + axes), std::vector(next + axes, next + 2 * axes)});
  return boxes;
}

Box evenShare(const rt::Group &group, const std::vector<int64_t> &shape, size_t axis) {
  return Box::whole(shape).along(axis, evenCut(shape[axis], group.rank, group.size),
                                 evenCut(shape[axis], group.rank + 1, group.size));
}

void exchangeInRounds(rt::Group &group, int64_t slabs, const std::function<void(int64_t, Outbox &)> &pack,
                      const std::function<void(const char *, const char *)> &unpack) {
  const int64_t rounds = allreduce(group, slabs, Merge::Max);
  // Where the ranks hold a file's pieces in turn, their first slabs all have one receiver. So each starts elsewhere.
  const int64_t first = evenCut(slabs, group.rank, group.size);
  std::vector<rt::Parcel> parcels;
  for (int64_t round = 0; round <= rounds; ++round) {
    Outbox outbox;
    group.together([&] {
      for (const rt::Parcel &parcel : std::exchange(parcels, {}))
        unpack(parcel.contents.data<char>(), parcel.contents.data<char>() + parcel.bytes);
      if (round < slabs)
        pack((first + round) % slabs, outbox);
      if (const auto own = outbox.extract(group.rank))
        unpack(own.mapped().data(), own.mapped().data() + own.mapped().size());
    });
    std::vector<rt::Message> messages;
    for (const auto &[peer, bytes] : outbox)
      messages.push_back({peer, bytes.data(), bytes.size()});
    if (round < rounds)
      parcels = group.deliver(messages);
  }
}

} // namespace sdlc::files
