// Deal a row into groups, and take the best key of each. The k-th best of those bounds the row's k-th best, and with
// 2k groups only about 1.4k elements pass that bound. Those candidates are sorted. Keys are flipped so that less is
// better.

#include "runtime/routines/routine.h"
#include "runtime/routines/sort.h"
#include "runtime/routines/sort_keys.h"

#include <vector>

namespace sdlc::rt {
namespace {

template <class T> class Selection {
  using Key = SortKey<T>;
  static constexpr Key kWorst = std::numeric_limits<Key>::max();

public:
  Selection(int64_t length, int64_t k, int flip)
      : length(length), k(k), groups((std::max(2 * k, std::min<int64_t>(length / 64, 128)) + 15) / 16 * 16),
        flip(flip) {}

  /// Writes the positions of the best k of each row. A team shares each row among its threads.
  void run(const T *values, int64_t rows, int64_t *best, Team *team) {
    if (2 * groups > length) {
      order.resize(rows * length);
      argsort(values, order.data(), rows, length, flip, team);
      for (int64_t row = 0; row < rows; ++row)
        std::copy_n(&order[row * length], k, best + row * k);
      return;
    }
    const auto parts = static_cast<int>(std::min<int64_t>(threadsFor(team, length), length / groups));
    findBounds(values, rows, team, parts);
    candidates.resize(rows * parts);
    int64_t width = 0;
    for (int64_t row = 0; row < rows; ++row) {
      std::vector<int64_t> *found = &candidates[row * parts];
      forParts(team, parts, length, [&](int part, int64_t begin, int64_t end) {
        found[part] = collect(values + row * length, begin, end, keys[row * groups + k - 1], std::move(found[part]));
      });
      for (int part = 1; part < parts; ++part)
        found->insert(found->end(), found[part].begin(), found[part].end());
      width = std::max(width, std::ssize(*found));
    }
    keys.assign(rows * width, kWorst); // The sort is stable, so the padding stays behind.
    for (int64_t row = 0; row < rows; ++row)
      std::ranges::transform(candidates[row * parts], &keys[row * width],
                             [&](int64_t i) { return keyOf(values[row * length + i]) ^ flip; });
    order.resize(rows * width);
    argsort(keys.data(), order.data(), rows, width, 0, team);
    for (int64_t row = 0; row < rows; ++row)
      for (int64_t place = 0; place < k; ++place)
        best[row * k + place] = candidates[row * parts][order[row * width + place]];
  }

private:
  /// Leaves the groups' best keys in `keys`, sorted within each row.
  void findBounds(const T *values, int64_t rows, Team *team, int parts) {
    keys.assign((rows + parts - 1) * groups, kWorst);
    for (int64_t row = 0; row < rows; ++row) {
      Key *leaders = &keys[row * groups];
      forParts(team, parts, length, [&](int part, int64_t begin, int64_t end) {
        withWideVectors(
            [x = values + row * length, own = leaders + part * groups, begin, end, step = groups, flip = flip] {
              for (int64_t i = begin; i < end; i += step)
#pragma clang loop interleave_count(2) vectorize(assume_safety)
                for (int64_t g = 0; g < std::min(step, end - i); ++g)
                  own[g] = std::min<Key>(own[g], keyOf(x[i + g]) ^ flip);
            });
      });
      for (int part = 1; part < parts; ++part)
        for (int64_t g = 0; g < groups; ++g)
          leaders[g] = std::min(leaders[g], std::exchange(leaders[part * groups + g], kWorst));
    }
    sortKeyRows(keys.data(), rows, groups);
  }

  /// The positions of keys below `bound`, and of the first k that equal it, in the storage of `found`.
  std::vector<int64_t> collect(const T *x, int64_t begin, int64_t end, Key bound, std::vector<int64_t> found) const {
    constexpr int kBlock = 16;
    const T threshold = valueOf<T>(bound ^ flip);
    int64_t tiesLeft = k;
    const auto offer = [&](int64_t i) {
      const Key key = keyOf(x[i]) ^ flip;
      tiesLeft -= key == bound;
      if (key < bound || (key == bound && tiesLeft >= 0))
        found.push_back(i);
    };
    found.clear();
    withWideVectors([&] {
      int64_t i = begin;
      for (; i + kBlock <= end; i += kBlock) {
        // Comparing values is cheaper than making keys. A NaN on either side passes, and the keys settle it.
        const Simd<T, kBlock> block = load<kBlock>(x + i);
        const uint32_t worse = flip ? bitsOf(block < threshold) : bitsOf(block > threshold);
        for (uint32_t passed = worse ^ 0xFFFF; passed != 0; passed &= passed - 1)
          offer(i + std::countr_zero(passed));
      }
      for (; i < end; ++i)
        offer(i);
    });
    return found;
  }

  int64_t length, k, groups;
  int flip;
  std::vector<Key> keys;
  std::vector<int64_t> order;
  std::vector<std::vector<int64_t>> candidates;
};

} // namespace

/// (x, smallest) -> the first k values of a stable sort along the last axis, descending unless `smallest`, and their
/// positions. The outputs' last extent is k, at most x's.
SDLC_DEFINE_ROUTINE(top_k) {
  const View &x = inputs[0];
  if (outputs[0].size() == 0)
    return;
  const int64_t length = x.shape[x.rank - 1], k = outputs[0].shape[x.rank - 1];
  withNumberType(x.element, [&]<class T>(T) {
    forRowsToSort(team, x.size() / length, length, [&](int64_t begin, int64_t end, int64_t step, Team *helpers) {
      Selection<T> selection(length, k, integerOf(inputs[1]) ? 0 : -1);
      auto *best = outputs[1].as<int64_t>();
      for (int64_t top = begin; top < end; top += step) {
        const int64_t bottom = std::min(end, top + step);
        selection.run(x.as<T>() + top * length, bottom - top, best + top * k, helpers);
        for (int64_t row = top; row < bottom; ++row)
          for (int64_t place = row * k; place < (row + 1) * k; ++place)
            outputs[0].as<T>()[place] = x.as<T>()[row * length + best[place]];
      }
    });
  });
}

} // namespace sdlc::rt
