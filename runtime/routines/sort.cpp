#include "runtime/routines/sort.h"

#include <utility>
#include <vector>

namespace sdlc::rt {
namespace {

/// Deals keys into the buckets from `first` to `last` by repeated halving, and calls `take(bucket, keys, count)` for
/// each.
template <class Key, class Take>
void deal(Key *keys, Key *spare, int64_t count, const Key *splitters, int first, int last, const Take &take) {
  if (last - first == 1)
    return take(first, keys, count);
  const int middle = (first + last) / 2;
  const int64_t low = partitionKeys(keys, count, splitters[middle], spare);
  deal(spare, keys, low, splitters, first, middle, take);
  deal(spare + low, keys + low, count - low, splitters, middle, last, take);
}

/// Sample sort: writes `keyAt(0)` to `keyAt(count - 1)` to `keys` in one bucket of values per thread, and sorts each.
/// Then calls `finish(begin, end)` for each bucket, on its thread.
template <class Key, class KeyAt, class Finish>
void sortInParallel(Team *team, int parts, Key *keys, int64_t count, KeyAt keyAt, Finish finish) {
  const int64_t samplesPerPart = std::min<int64_t>(2048, count / parts / 64), samples = samplesPerPart * parts;
  std::vector<Key> sample(samples);
  for (int64_t s = 0; s < samples; ++s) // A golden-ratio step does not fall in with any period of the data.
    sample[s] = keyAt(static_cast<int64_t>((static_cast<uint64_t>(s) * 0x9E3779B97F4A7C15 >> 1) % count));
  sortKeyRows(sample.data(), 1, samples);
  std::vector<Key> splitters(parts);
  for (int bucket = 1; bucket < parts; ++bucket)
    splitters[bucket] = sample[bucket * samplesPerPart];
  const auto dealShare = [&](int64_t begin, int64_t end, const auto &take) {
    constexpr int64_t kBlock = 1024;
    Key block[kBlock], spare[kBlock];
    for (; begin < end; begin += kBlock) {
      const int64_t size = std::min(kBlock, end - begin);
      withWideVectors([=, to = block] {
        for (int64_t i = 0; i < size; ++i)
          to[i] = keyAt(begin + i);
      });
      deal(block, spare, size, splitters.data(), 0, parts, take);
    }
  };

  const int64_t pitch = parts + 16; // Keeps the threads' counters on separate cache lines.
  std::vector<int64_t> cursors(parts * pitch), starts(parts + 1, count);
  forParts(team, parts, count, [&](int part, int64_t begin, int64_t end) {
    dealShare(begin, end, [&](int bucket, const Key *, int64_t size) { cursors[part * pitch + bucket] += size; });
  });
  for (int64_t bucket = 0, total = 0; bucket < parts; ++bucket) {
    starts[bucket] = total;
    for (int part = 0; part < parts; ++part)
      total += std::exchange(cursors[part * pitch + bucket], total);
  }
  forParts(team, parts, count, [&](int part, int64_t begin, int64_t end) {
    dealShare(begin, end, [&](int bucket, const Key *dealt, int64_t size) {
      int64_t &next = cursors[part * pitch + bucket];
      std::copy_n(dealt, size, keys + next);
      next += size;
    });
  });
  team->run(parts, [&](int bucket) {
    sortKeyRows(keys + starts[bucket], 1, starts[bucket + 1] - starts[bucket]);
    finish(starts[bucket], starts[bucket + 1]);
  });
}

template <class T> void sortValues(const T *values, T *sorted, int64_t rows, int64_t length, int flip, Team *team) {
  using Key = SortKey<T>;
  forRowsToSort(team, rows, length, [&](int64_t firstRow, int64_t lastRow, int64_t step, Team *helpers) {
    for (int64_t row = firstRow; row < lastRow; row += step) {
      const int64_t height = std::min(step, lastRow - row), count = height * length;
      Key *keys = reinterpret_cast<Key *>(sorted) + row * length;
      const auto keyAt = [x = values + row * length, flip](int64_t i) { return exactKeyOf(x[i]) ^ flip; };
      const auto restore = [=](int64_t begin, int64_t end) {
        withWideVectors([=] {
          for (int64_t i = begin; i < end; ++i)
            keys[i] = std::bit_cast<Key>(valueOf<T>(keys[i] ^ flip));
        });
      };
      if (helpers != nullptr) {
        sortInParallel(helpers, threadsToSort(helpers, length), keys, length, keyAt, restore);
        continue;
      }
      withWideVectors([=] {
        for (int64_t i = 0; i < count; ++i)
          keys[i] = keyAt(i);
      });
      sortKeyRows(keys, height, length);
      restore(0, count);
    }
  });
}

struct KeyRange {
  int64_t low = std::numeric_limits<int64_t>::max(), high = std::numeric_limits<int64_t>::min();
  void include(int64_t key) {
    low = std::min(low, key);
    high = std::max(high, key);
  }
};

/// A stable argsort as a plain sort of words: each holds the leading bits of a key above the key's position. Where
/// bits had to be dropped, each run of words with the same leading bits is sorted again on those that are left.
template <class T> class Packing {
public:
  Packing(const T *values, int64_t length, int flip)
      : values(values), flip(flip), indexBits(static_cast<int>(std::bit_width(static_cast<uint64_t>(length)))) {}

  int64_t keyAt(int64_t i) const { return keyOf(values[i]) ^ flip; }
  KeyRange rangeOf(int64_t begin, int64_t end) const {
    KeyRange range;
    withWideVectors([&] {
      KeyRange local;
      for (int64_t i = begin; i < end; ++i)
        local.include(keyAt(i));
      range = local;
    });
    return range;
  }
  void fit(KeyRange range) {
    low = range.low;
    dropped = std::max(0, static_cast<int>(std::bit_width(static_cast<uint64_t>(range.high) - low)) + indexBits - 63);
  }
  int64_t wordAt(int64_t i) const { return static_cast<int64_t>((keyAt(i) - low) >> dropped << indexBits) | i; }
  bool tie(int64_t word, int64_t other) const { return (word ^ other) >> indexBits == 0; }

  /// Turns sorted words into positions that count from `origin`. No run of ties may cross either end.
  void unpack(int64_t *words, int64_t count, int64_t origin = 0) const {
    const int64_t mask = (int64_t{1} << indexBits) - 1;
    for (int64_t begin = 0; begin < count;) {
      int64_t end = begin + 1;
      while (dropped > 0 && end < count && (words[begin] ^ words[end]) <= mask)
        ++end;
      if (end - begin > 1)
        unpackTies(words + begin, end - begin, mask, origin);
      else
        words[begin] = (words[begin] & mask) - origin;
      begin = end;
    }
  }

private:
  void unpackTies(int64_t *words, int64_t count, int64_t mask, int64_t origin) const {
    KeyRange range;
    for (int64_t k = 0; k < count; ++k)
      range.include(keyAt(words[k] & mask));
    Packing finer = *this;
    finer.fit(range);
    if (range.low < range.high) {
      for (int64_t k = 0; k < count; ++k)
        words[k] = finer.wordAt(words[k] & mask);
      sortKeyRows(words, 1, count);
    }
    finer.unpack(words, count, origin);
  }

  const T *values;
  int flip, indexBits, dropped = 0;
  uint64_t low = 0;
};

template <class T> void argsortInParallel(Packing<T> packing, int64_t *order, int64_t length, Team *team, int parts) {
  std::vector<KeyRange> ranges(parts);
  forParts(team, parts, length,
           [&](int part, int64_t begin, int64_t end) { ranges[part] = packing.rangeOf(begin, end); });
  KeyRange whole;
  for (const KeyRange range : ranges) {
    whole.include(range.low);
    whole.include(range.high);
  }
  packing.fit(whole);
  sortInParallel(
      team, parts, order, length, [packing](int64_t i) { return packing.wordAt(i); }, [](int64_t, int64_t) {});
  std::vector<int64_t> bounds(parts + 1);
  for (int part = 1; part <= parts; ++part) {
    int64_t &bound = bounds[part];
    bound = std::max(bounds[part - 1], length * part / parts);
    while (bound < length && packing.tie(order[bound - 1], order[bound]))
      ++bound;
  }
  team->run(parts, [&](int part) { packing.unpack(order + bounds[part], bounds[part + 1] - bounds[part]); });
}

/// Calls `function(values, rows, length, flip)` for the inputs (x, descending), unless x is empty.
template <class Function> void withRowsToSort(const View *inputs, Function function) {
  const View &x = inputs[0];
  const int64_t length = x.shape[x.rank - 1];
  if (x.size() > 0)
    withNumberType(x.element,
                   [&]<class T>(T) { function(x.as<T>(), x.size() / length, length, integerOf(inputs[1]) ? -1 : 0); });
}

} // namespace

template <class T> void argsort(const T *values, int64_t *order, int64_t rows, int64_t length, int flip, Team *team) {
  forRowsToSort(team, rows, length, [&](int64_t firstRow, int64_t lastRow, int64_t step, Team *helpers) {
    for (int64_t top = firstRow; top < lastRow; top += step) {
      // The rows of one step share a packing, in which positions count from the first of them.
      const int64_t height = std::min(step, lastRow - top), count = height * length;
      int64_t *words = order + top * length;
      Packing packing(values + top * length, count, flip);
      if (helpers != nullptr) {
        argsortInParallel(packing, words, length, helpers, threadsToSort(helpers, length));
        continue;
      }
      packing.fit(packing.rangeOf(0, count));
      withWideVectors([=] {
        for (int64_t i = 0; i < count; ++i)
          words[i] = packing.wordAt(i);
      });
      sortKeyRows(words, height, length);
      for (int64_t start = 0; start < count; start += length)
        packing.unpack(words + start, length, start);
    }
  });
}

template void argsort(const int32_t *, int64_t *, int64_t, int64_t, int, Team *);
template void argsort(const int64_t *, int64_t *, int64_t, int64_t, int, Team *);
template void argsort(const float *, int64_t *, int64_t, int64_t, int, Team *);
template void argsort(const double *, int64_t *, int64_t, int64_t, int, Team *);

/// (x, descending) -> x sorted along its last axis. The result may overwrite x where `threadsToSort` gives 1.
SDLC_DEFINE_ROUTINE(sort) {
  withRowsToSort(inputs, [&]<class T>(T *values, int64_t rows, int64_t length, int flip) {
    sortValues(values, outputs[0].as<T>(), rows, length, flip, team);
  });
}

/// (x, descending) -> the positions that sort x along its last axis. Equal elements keep their order.
SDLC_DEFINE_ROUTINE(argsort) {
  withRowsToSort(inputs, [&]<class T>(T *values, int64_t rows, int64_t length, int flip) {
    argsort(values, outputs[0].as<int64_t>(), rows, length, flip, team);
  });
}

} // namespace sdlc::rt
