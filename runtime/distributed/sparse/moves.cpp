#include "runtime/distributed/sparse/moves.h"

#include <numeric>
#include <utility>

namespace sdlc::rt::sparse {
namespace {

/// Rows travel in this many rounds, so that the messages take little memory.
constexpr int64_t kRounds = 8;

template <class T> HeldMatrix<T> allocateRows(std::span<const int32_t> lengths, int64_t columns) {
  HeldMatrix<T> held = allocateMatrix<T>(std::ssize(lengths), columns,
                                         std::reduce(lengths.begin(), lengths.end(), int64_t{0}, std::plus<int64_t>()));
  auto *offsets = held.offsets.template data<int64_t>();
  offsets[0] = 0;
  std::inclusive_scan(lengths.begin(), lengths.end(), offsets + 1, std::plus<int64_t>(), int64_t{0});
  return held;
}

/// Sends an item for each entry with its row. `itemsOf(row)` points to those of a row.
template <class T, class Item, class ItemsOf>
void moveEntries(Group &group, const Halo &step, const Matrix<T> &matrix, const ItemsOf &itemsOf,
                 const int64_t *movedOffsets, Item *moved, int64_t rounds = kRounds) {
  const auto inRound = [&](const Halo::Stretch &stretch, int64_t round) {
    const int64_t length = stretch.end - stretch.begin;
    return Interval{stretch.begin + length * round / rounds, stretch.begin + length * (round + 1) / rounds};
  };
  std::vector<Item> list;
  for (int64_t round = 0; round < rounds; ++round) {
    std::vector<Halo::Stretch> sends, receives;
    list.clear();
    for (const Halo::Stretch &stretch : step.sends) {
      const int64_t begin = std::ssize(list);
      for (auto [at, end] = inRound(stretch, round); at < end; ++at)
        list.insert(list.end(), itemsOf(step.sent[at]), itemsOf(step.sent[at]) + matrix.length(step.sent[at]));
      if (std::ssize(list) > begin)
        sends.push_back({stretch.peer, begin, std::ssize(list)});
    }
    for (const Halo::Stretch &stretch : step.receives)
      if (const auto [begin, end] = inRound(stretch, round); movedOffsets[end] > movedOffsets[begin])
        receives.push_back({stretch.peer, movedOffsets[begin], movedOffsets[end]});
    group.start(Halo::messagesOf(sends, list.data()), Halo::messagesOf(receives, moved))->wait();
  }
}

/// A row whose columns all went to one rank is still in order.
template <class T> void sortColumns(int64_t rows, const int64_t *offsets, int32_t *indices, T *values) {
  std::vector<std::pair<int32_t, T>> entries;
  for (int64_t row = 0; row < rows; ++row) {
    if (std::is_sorted(indices + offsets[row], indices + offsets[row + 1]))
      continue;
    entries.clear();
    for (int64_t entry = offsets[row]; entry < offsets[row + 1]; ++entry)
      entries.emplace_back(indices[entry], values[entry]);
    std::ranges::sort(entries, {}, &std::pair<int32_t, T>::first);
    for (int64_t entry = offsets[row]; entry < offsets[row + 1]; ++entry)
      std::tie(indices[entry], values[entry]) = entries[entry - offsets[row]];
  }
}

} // namespace

Buffer *Moves::apply(BufferPool &pool, const Buffer *vector, int64_t length, Element element, bool back) const {
  Buffer *result = nullptr;
  for (size_t done = 0; done < steps.size(); ++done) {
    Buffer *next = pool.acquire(length * bytesOf(element));
    withElementType(element, [&]<class T>(T) {
      const auto *from = static_cast<const T *>(result != nullptr ? result->data : vector->data);
      if (back)
        steps[steps.size() - 1 - done].giveBack(*group, from, static_cast<T *>(next->data));
      else
        steps[done].fetch(*group, from, static_cast<T *>(next->data));
    });
    if (Buffer *earlier = std::exchange(result, next))
      pool.release(earlier);
  }
  return result;
}

std::vector<int32_t> ranksOf(const Graph &graph, const Clustering &clustering) {
  std::vector<int64_t> counts(clustering.count);
  for (const int32_t cluster : clustering.clusterOf)
    ++counts[cluster];
  std::vector<int64_t> starts = counts;
  graph.group.allreduce({starts.data(), &clustering.count, 1, Element::Int64}, PlannedValue::Merge::Add);
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), int64_t{0});

  // The rank at which a cluster starts hands out its places, in the order of the ranks that ask.
  struct Claim {
    int64_t cluster, count, start;
  };
  Outbox<Claim> outbox(graph.split);
  for (int64_t cluster = 0; cluster < clustering.count; ++cluster)
    if (counts[cluster] > 0)
      outbox.toOwnerOf(starts[cluster]).push_back({cluster, counts[cluster], 0});
  const std::vector<Parcel> parcels = outbox.deliver();
  std::vector<Message> answers, awaited;
  for (const Parcel &parcel : parcels) {
    for (Claim &claim : itemsOf<Claim>(parcel))
      claim.start = std::exchange(starts[claim.cluster], starts[claim.cluster] + claim.count);
    answers.push_back({parcel.peer, parcel.contents.data(), parcel.bytes});
  }
  for (const auto &[peer, claims] : outbox.lists)
    awaited.push_back(messageOf(peer, claims.data(), std::ssize(claims)));
  graph.group.start(answers, awaited)->wait();
  for (const auto &[peer, claims] : outbox.lists)
    for (const Claim &claim : claims)
      starts[claim.cluster] = claim.start;

  std::vector<int32_t> ranks;
  ranks.reserve(graph.size() + graph.ghosts.size());
  for (const int32_t cluster : clustering.clusterOf)
    ranks.push_back(graph.split.ownerOf(starts[cluster]++));
  return ranks;
}

template <class T> HeldMatrix<T> moveRows(const Matrix<T> &matrix, Graph &graph, const Halo &step) {
  Group &group = graph.group;
  const int64_t rows = matrix.rows;
  std::vector<int32_t> numbers(rows), arrived(rows);
  std::iota(arrived.begin(), arrived.end(), static_cast<int32_t>(graph.split.origin));
  step.giveBack(group, arrived.data(), numbers.data());
  graph.share(numbers);
  for (int32_t &neighbour : graph.neighbours)
    neighbour = numbers[neighbour];

  for (int64_t row = 0; row < rows; ++row)
    numbers[row] = static_cast<int32_t>(matrix.length(row));
  step.fetch(group, numbers.data(), arrived.data());
  HeldMatrix<T> held = allocateRows<T>(arrived, matrix.columns);
  auto *offsets = held.offsets.template data<int64_t>();
  auto *indices = held.indices.template data<int32_t>();
  auto *values = held.values.template data<T>();

  moveEntries(group, step, matrix, [&](int64_t row) { return graph.neighboursOf(row).data(); }, offsets, indices);
  graph.neighbours = std::vector<int32_t>();
  moveEntries(group, step, matrix, [&](int64_t row) { return matrix.values + matrix.offsets[row]; }, offsets, values);
  sortColumns(rows, offsets, indices, values);
  return held;
}

template <class T>
HeldMatrix<T> copyRows(Group &group, const Halo &halo, const Matrix<T> &matrix, std::span<const int32_t> lengths) {
  HeldMatrix<T> held = allocateRows<T>(lengths, matrix.columns);
  const auto copy = [&]<class Item>(const Item *items, const Memory &copies) {
    const auto itemsOf = [&](int64_t row) { return items + matrix.offsets[row]; };
    moveEntries(group, halo, matrix, itemsOf, held.matrix.offsets, copies.data<Item>(), 1);
  };
  copy(matrix.indices, held.indices);
  copy(matrix.values, held.values);
  return held;
}

template HeldMatrix<float> copyRows(Group &, const Halo &, const Matrix<float> &, std::span<const int32_t>);
template HeldMatrix<double> copyRows(Group &, const Halo &, const Matrix<double> &, std::span<const int32_t>);
template HeldMatrix<float> moveRows(const Matrix<float> &, Graph &, const Halo &);
template HeldMatrix<double> moveRows(const Matrix<double> &, Graph &, const Halo &);

} // namespace sdlc::rt::sparse
