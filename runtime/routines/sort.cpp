#include "runtime/routines/routine.h"
#include "runtime/routines/sort_keys.h"

#include <utility>
#include <vector>

namespace sdlc::rt {
namespace {

constexpr int64_t kSortCost = 4;
/// Rows are turned into keys, sorted and turned back this many at a time, while they are in cache.
constexpr int64_t kRowsAtOnce = 8;

/// Sample sort: writes `keyAt(0)` to `keyAt(count - 1)` to `keys` in one bucket of values per thread, and sorts each.
/// Then calls `finish(begin, end)` for each bucket, on its thread.
template <class Key, class KeyAt, class Finish>
void sortInParallel(Team *team, int parts, Key *keys, int64_t count, KeyAt keyAt, Finish finish) {
  const int64_t samplesPerPart = std::min<int64_t>(2048, count / parts / 16), samples = samplesPerPart * parts;
  std::vector<Key> sample(samples);
  for (int64_t s = 0; s < samples; ++s) // A golden-ratio step does not fall in with any period of the data.
    sample[s] = keyAt(static_cast<int64_t>((static_cast<uint64_t>(s) * 0x9E3779B97F4A7C15 >> 1) % count));
  sortKeyRows(sample.data(), 1, samples);
  const auto width = static_cast<int>(std::bit_ceil(static_cast<unsigned>(parts)));
  std::vector<Key> splitters(width, std::numeric_limits<Key>::max());
  for (int bucket = 1; bucket < parts; ++bucket)
    splitters[bucket] = sample[bucket * samplesPerPart];
  const auto bucketOf = [width, bounds = splitters.data()](Key key) {
    int64_t bucket = 0;
    for (int step = width / 2; step > 0; step /= 2)
      bucket += static_cast<int64_t>(key > bounds[bucket + step]) * step;
    return bucket;
  };

  const int64_t pitch = parts + 16; // Keeps the threads' counters on separate cache lines.
  std::vector<int64_t> cursors(parts * pitch), starts(parts + 1, count);
  forParts(team, parts, count, [&](int part, int64_t begin, int64_t end) {
    int64_t *sizes = &cursors[part * pitch];
    for (int64_t i = begin; i < end; ++i)
      ++sizes[bucketOf(keyAt(i))];
  });
  for (int64_t bucket = 0, total = 0; bucket < parts; ++bucket) {
    starts[bucket] = total;
    for (int part = 0; part < parts; ++part)
      total += std::exchange(cursors[part * pitch + bucket], total);
  }
  forParts(team, parts, count, [&](int part, int64_t begin, int64_t end) {
    int64_t *next = &cursors[part * pitch];
    for (int64_t i = begin; i < end; ++i) {
      const Key key = keyAt(i);
      keys[next[bucketOf(key)]++] = key;
    }
  });
  team->run(parts, [&](int bucket) {
    sortKeyRows(keys + starts[bucket], 1, starts[bucket + 1] - starts[bucket]);
    finish(starts[bucket], starts[bucket + 1]);
  });
}

/// `flip` is all ones for a descending order, which is the ascending order of the complemented keys.
template <class T> void sortValues(const T *values, T *sorted, int64_t rows, int64_t length, int flip, Team *team) {
  using Key = SortKey<T>;
  Key *keys = reinterpret_cast<Key *>(sorted);
  const auto keyAt = [=](int64_t i) { return exactKeyOf(values[i]) ^ flip; };
  const auto restore = [=](int64_t begin, int64_t end) {
    withWideVectors([=] {
      for (int64_t i = begin; i < end; ++i)
        keys[i] = std::bit_cast<Key>(valueOf<T>(keys[i] ^ flip));
    });
  };
  if (const int parts = threadsFor(team, length); rows == 1 && parts > 1)
    return sortInParallel(team, parts, keys, length, keyAt, restore);
  forRanges(team, rows, rows * length * kSortCost, [&](int64_t firstRow, int64_t lastRow) {
    for (int64_t row = firstRow; row < lastRow; row += kRowsAtOnce) {
      const int64_t height = std::min(kRowsAtOnce, lastRow - row), begin = row * length, end = begin + height * length;
      withWideVectors([=] {
        for (int64_t i = begin; i < end; ++i)
          keys[i] = keyAt(i);
      });
      sortKeyRows(keys + begin, height, length);
      restore(begin, end);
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

  /// Turns sorted words into positions. No run of ties may cross either end.
  void unpack(int64_t *words, int64_t count) const {
    const int64_t mask = (int64_t{1} << indexBits) - 1;
    for (int64_t begin = 0, end = 0; begin < count; begin = end) {
      const int64_t first = words[begin];
      do
        words[end++] &= mask;
      while (end < count && tie(first, words[end]));
      if (dropped > 0 && end - begin > 1)
        sortPositions(words + begin, end - begin);
    }
  }

private:
  void sortPositions(int64_t *positions, int64_t count) const {
    KeyRange range;
    for (int64_t k = 0; k < count; ++k)
      range.include(keyAt(positions[k]));
    if (range.low == range.high)
      return;
    Packing finer = *this;
    finer.fit(range);
    for (int64_t k = 0; k < count; ++k)
      positions[k] = finer.wordAt(positions[k]);
    sortKeyRows(positions, 1, count);
    finer.unpack(positions, count);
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

template <class T> void argsort(const T *values, int64_t *order, int64_t rows, int64_t length, int flip, Team *team) {
  if (const int parts = threadsFor(team, length); rows == 1 && parts > 1)
    return argsortInParallel(Packing(values, length, flip), order, length, team, parts);
  forRanges(team, rows, rows * length * kSortCost, [&](int64_t firstRow, int64_t lastRow) {
    std::vector<Packing<T>> packings;
    for (int64_t top = firstRow; top < lastRow; top += kRowsAtOnce) {
      const int64_t bottom = std::min(top + kRowsAtOnce, lastRow);
      packings.clear();
      for (int64_t row = top; row < bottom; ++row) {
        Packing packing(values + row * length, length, flip);
        packing.fit(packing.rangeOf(0, length));
        withWideVectors([packing, length, words = order + row * length] {
          for (int64_t i = 0; i < length; ++i)
            words[i] = packing.wordAt(i);
        });
        packings.push_back(packing);
      }
      sortKeyRows(order + top * length, bottom - top, length);
      for (int64_t row = top; row < bottom; ++row)
        packings[row - top].unpack(order + row * length, length);
    }
  });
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

/// (x, descending) -> x sorted along its last axis.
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
