#include "runtime/routines/routine.h"

#include <cstring>
#include <numeric>
#include <vector>

namespace sdlc::rt {
namespace {

/// Searches advance in step, this many together, so that their cache misses overlap.
constexpr int64_t kSearches = 16;

/// For each value, counts the leading elements of `sorted` for which `before(element, value)` holds.
template <class T, class Before>
void search(const T *sorted, int64_t length, const T *values, int64_t *places, int64_t count, Before before) {
  for (int64_t first = 0; first < count; first += kSearches) {
    int64_t low[kSearches] = {};
    T sought[kSearches];
    for (int64_t s = 0; s < kSearches; ++s)
      sought[s] = values[std::min(first + s, count - 1)];
    for (int64_t span = length; span > 1; span -= span / 2)
      for (int64_t s = 0; s < kSearches; ++s)
        low[s] += static_cast<int64_t>(before(sorted[low[s] + span / 2], sought[s])) * (span / 2);
    for (int64_t s = 0; s < std::min(kSearches, count - first); ++s)
      places[first + s] = low[s] + (length > 0 && before(sorted[low[s]], sought[s]));
  }
}

/// The order of sorting, in which NaN comes last. Bitwise operators keep it free of branches.
template <class T> bool isLess(T a, T b) { return static_cast<int>(!(a >= b)) & static_cast<int>(a == a); }

} // namespace

/// (sorted, values, right) -> where each value would be inserted: before its equals, or with `right` after them.
SDLC_DEFINE_ROUTINE(searchsorted) {
  const int64_t length = inputs[0].size(), count = inputs[1].size();
  withNumberType(inputs[0].element, [&]<class T>(T) {
    forRanges(team, count, count * 16, [&](int64_t begin, int64_t end) {
      const auto run = [&](auto before) {
        search(inputs[0].as<T>(), length, inputs[1].as<T>() + begin, outputs[0].as<int64_t>() + begin, end - begin,
               before);
      };
      if (integerOf(inputs[2]))
        run([](T element, T value) { return !isLess(value, element); });
      else
        run([](T element, T value) { return isLess(element, value); });
    });
  });
}

/// (mask) -> the row-major positions of its true elements, which the caller has counted.
SDLC_DEFINE_ROUTINE(nonzero) {
  const auto *mask = inputs[0].as<uint8_t>();
  const int64_t count = inputs[0].size();
  const int parts = threadsFor(team, count / 2);
  std::vector<int64_t> starts(parts + 1);
  if (parts > 1)
    forParts(team, parts, count, [&](int part, int64_t begin, int64_t end) {
      withWideVectors([&] { starts[part + 1] = std::accumulate(mask + begin, mask + end, int64_t{0}); });
    });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  starts[parts] = outputs[0].size();
  forParts(team, parts, count, [&](int part, int64_t i, int64_t end) {
    int64_t *next = outputs[0].as<int64_t>() + starts[part];
    const int64_t *last = outputs[0].as<int64_t>() + starts[part + 1];
    // Writes every position and advances only past true ones, so a random mask costs no mispredicted branches.
    for (; i + 32 <= end && last - next >= 32; i += 32) {
      uint64_t words[4];
      std::memcpy(words, mask + i, sizeof words);
      if ((words[0] | words[1] | words[2] | words[3]) != 0)
        for (int64_t lane = 0; lane < 32; ++lane) {
          *next = i + lane;
          next += mask[i + lane];
        }
    }
    for (; i < end && next < last; ++i)
      if (mask[i] != 0)
        *next++ = i;
  });
}

/// (offsets) -> for each position below the last offset, the segment s with offsets[s] <= position < offsets[s + 1].
SDLC_DEFINE_ROUTINE(segment_numbers) {
  const auto *offsets = inputs[0].as<int64_t>();
  auto *numbers = outputs[0].as<int64_t>();
  forSegments(team, threadsFor(team, outputs[0].size()), inputs[0], [&](int, int64_t begin, int64_t end) {
    for (int64_t s = begin; s < end; ++s)
      std::fill(numbers + offsets[s], numbers + offsets[s + 1], s);
  });
}

} // namespace sdlc::rt
