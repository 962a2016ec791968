// Sample sort of one vector; arrays with more axes are sorted rowwise. Elements are compared by key and then by
// position, which keeps the sort stable and spreads equal keys over the ranks.

#include "runtime/distributed/routines/sort.h"

#include "runtime/distributed/routines/deal.h"
#include "runtime/routines/sort.h"

namespace sdlc::rt {
namespace {

struct Splitter {
  int64_t key, position;
};

/// Picks the splitters from a stratified sample, and returns the deal that gives each rank one range of the order.
/// `keyAt(i)` is the key at position `own.begin + i` of `total`.
template <class KeyAt> auto dealByKey(const Call &call, Interval own, int64_t total, KeyAt keyAt) {
  const int ranks = call.group.size;
  const int64_t count = std::min(total, std::max<int64_t>(128 * ranks, std::min<int64_t>(total / 256, 8192)));
  std::vector<int64_t> keys(count), positions(count), order(count);
  for (int64_t s = 0; s < count; ++s) {
    const int64_t width = total / count + (s < total % count);
    // A golden-ratio step does not fall in with any period of the data.
    const auto within = static_cast<int64_t>((static_cast<uint64_t>(s) * 0x9E3779B97F4A7C15 >> 16) % width);
    positions[s] = total / count * s + std::min(s, total % count) + within;
    if (positions[s] >= own.begin && positions[s] < own.end)
      keys[s] = keyAt(positions[s] - own.begin);
  }
  allreduce(call.group, keys.data(), count, Merge::Add);
  std::vector<Splitter> splitters;
  if (count > 0)
    argsort(keys.data(), order.data(), 1, count, 0, nullptr);
  for (int part = 1; part < ranks && count > 0; ++part) {
    const int64_t s = order[count * part / ranks];
    splitters.push_back({keys[s], positions[s] - own.begin});
  }
  const auto ownerOf = [splitters, keyAt](int64_t i) {
    return countLeading(splitters.data(), std::ssize(splitters), [i, key = int64_t{keyAt(i)}](Splitter splitter) {
      return static_cast<bool>((splitter.key < key) | ((splitter.key == key) & (splitter.position <= i)));
    });
  };
  return Deal(call, own.length(), ownerOf);
}

Interval placeOfRun(Group &group, int64_t length) { return Cuts::ofLengths(group.allgather(length))[group.rank]; }

/// Sorts the ranks' runs of values stably, and stores the leading labels, and the values too unless that result is
/// null.
template <class T, class LabelAt>
void sortWithLabels(const Call &call, const T *values, Interval own, int64_t total, int flip, LabelAt labelAt,
                    const Block &labelResult, const Block *valueResult) {
  const auto deal = dealByKey(call, own, total, [=](int64_t i) { return keyOf(values[i]) ^ flip; });
  const int64_t count = deal.arrivals();
  const Interval kept = intersection(placeOfRun(call.group, count), {0, labelResult.extent});
  const Scratch<int64_t> order(count);
  const auto pick = [&]<class Item>(const Scratch<Item> &items, Item *picked) {
    forRanges(call.team, kept.length(), kept.length(), [&](int64_t begin, int64_t end) {
      for (int64_t k = begin; k < end; ++k)
        picked[k] = items[order[k]];
    });
  };
  {
    const Scratch<T> arrived = deal.send([=](int64_t i) { return values[i]; });
    if (count > 0)
      argsort(arrived.data(), order.data(), 1, count, flip, call.team);
    if (valueResult != nullptr) {
      const Scratch<T> sorted(kept.length());
      pick(arrived, sorted.data());
      storeRows(call.group, sorted.data(), kept, *valueResult);
    }
  }
  pick(deal.send(labelAt), order.data());
  storeRows(call.group, order.data(), kept, labelResult);
}

} // namespace

SortedRun sortAcross(const Call &call, const Block &x, bool descending) {
  SortedRun run;
  withNumberType(x.element, [&]<class T>(T) {
    const T *values = x.as<T>();
    const auto deal = dealByKey(call, x.own, x.extent,
                                [=, flip = descending ? -1 : 0](int64_t i) { return exactKeyOf(values[i]) ^ flip; });
    run = {deal.send([=](int64_t i) { return values[i]; }).release(), deal.arrivals()};
    const Argument arrived = vectorOf(run.values.data<T>(), run.length);
    const Memory unsorted = threadsToSort(call.team, run.length) == 1
                                ? Memory()
                                : std::exchange(run.values, Memory(run.length * sizeof(T)));
    runSerial(sdlc_routine_sort, {arrived, descending}, {vectorOf(run.values.data<T>(), run.length)}, call.team);
  });
  return run;
}

SDLC_DEFINE_SPLIT_ROUTINE(sort, 2, 1) {
  const SortedRun run = sortAcross(call, call.in[0], integerOf(call.in[1]));
  storeRows(call.group, run.values.data(), placeOfRun(call.group, run.length), call.out[0]);
}

SDLC_DEFINE_SPLIT_ROUTINE(argsort, 2, 1) {
  const Block &x = call.in[0];
  withNumberType(x.element, [&]<class T>(T) {
    sortWithLabels(
        call, x.as<T>(), x.own, x.extent, integerOf(call.in[1]) ? -1 : 0,
        [origin = x.own.begin](int64_t i) { return origin + i; }, call.out[0], nullptr);
  });
}

/// The best k of each rank are the candidates. In the order of the ranks, equal ones keep their order.
SDLC_DEFINE_SPLIT_ROUTINE(top_k, 2, 2) {
  const Block &x = call.in[0];
  const int64_t k = call.out[0].extent, smallest = integerOf(call.in[1]);
  std::vector<int64_t> counts;
  for (int part = 0; part < call.group.size; ++part)
    counts.push_back(std::min(k, x.split->owned(part).length()));
  const Cuts cuts = Cuts::ofLengths(counts);
  const Interval own = cuts[call.group.rank];
  const bool few = cuts.total() <= byGrain(1 << 14, 2 * call.group.size);
  const int64_t held = few ? cuts.total() : own.length(), first = few ? own.begin : 0;
  withNumberType(x.element, [&]<class T>(T) {
    const Scratch<T> values(held);
    const Scratch<int64_t> positions(held);
    runSerial(sdlc_routine_top_k, {x, smallest},
              {vectorOf(&values[first], own.length()), vectorOf(&positions[first], own.length())}, call.team);
    for (int64_t i = 0; i < own.length(); ++i)
      positions[first + i] += x.own.begin;
    if (!few)
      return sortWithLabels(
          call, values.data(), own, cuts.total(), smallest ? 0 : -1, [&](int64_t i) { return positions[i]; },
          call.out[1], &call.out[0]);
    shareParts(call.group, values.data(), cuts, sizeof(T));
    shareParts(call.group, positions.data(), cuts, sizeof(int64_t));
    const Scratch<T> best(k);
    const Scratch<int64_t> winners(k);
    runSerial(sdlc_routine_top_k, {vectorOf(values.data(), held), smallest},
              {vectorOf(best.data(), k), vectorOf(winners.data(), k)}, call.team);
    for (int64_t i = 0; i < k; ++i)
      winners[i] = positions[winners[i]];
    keepOwnRows(best.data(), call.out[0]);
    keepOwnRows(winners.data(), call.out[1]);
  });
}

} // namespace sdlc::rt
