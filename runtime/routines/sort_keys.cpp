#include "runtime/routines/sort_keys.h"

#include "runtime/routines/routine.h"

#include <hwy/contrib/sort/vqsort.h>

namespace sdlc::rt {
namespace {

/// Up to this length, a network's n log^2 n comparisons cost less than quicksort's fewer but less regular ones.
constexpr int64_t kNetworkLength = 512;
/// Vectorised quicksort takes about a microsecond to start.
constexpr int64_t kScalarLength = 48;

using Lanes32 = int32_t __attribute__((vector_size(32)));
using Lanes64 = int64_t __attribute__((vector_size(32)));
template <class Key> using Lanes = std::conditional_t<sizeof(Key) == 4, Lanes32, Lanes64>;
template <class Key> constexpr int64_t kRowLanes = 32 / sizeof(Key);

/// Batcher's merge exchange (Knuth's Algorithm 5.2.2M). Its comparisons do not depend on the data, so each lane of
/// the vectors sorts a row of its own.
template <class Vector> [[gnu::always_inline]] inline void mergeExchange(Vector *items, int64_t count) {
  const auto top = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(count - 1)));
  for (int64_t p = top; p > 0; p /= 2)
    for (int64_t q = 2 * top, r = 0, distance = p; q > p; q /= 2, r = p, distance = q - p)
      // Visits each i whose bit p is as in r.
      for (int64_t i = r; i + distance < count; i = (((i | p) + 1) & ~p) | r) {
        const Vector a = items[i], b = items[i + distance];
        items[i] = a < b ? a : b;
        items[i + distance] = a < b ? b : a;
      }
}

template <class Key> void sortByNetwork(Key *keys, int64_t length) {
  withWideVectors([=] {
    alignas(32) Lanes<Key> items[kNetworkLength];
    for (int64_t i = 0; i < length; ++i) {
      Lanes<Key> item{};
      for (int64_t lane = 0; lane < kRowLanes<Key>; ++lane)
        item[lane] = keys[lane * length + i];
      items[i] = item;
    }
    mergeExchange(items, length);
    for (int64_t lane = 0; lane < kRowLanes<Key>; ++lane)
      for (int64_t i = 0; i < length; ++i)
        keys[lane * length + i] = items[i][lane];
  });
}

} // namespace

template <class Key> void sortKeyRows(Key *keys, int64_t rows, int64_t length) {
  if (length < 2)
    return;
  if (length <= kNetworkLength)
    for (; rows >= kRowLanes<Key>; rows -= kRowLanes<Key>, keys += kRowLanes<Key> * length)
      sortByNetwork(keys, length);
  for (; rows > 0; --rows, keys += length)
    if (length <= kScalarLength)
      std::sort(keys, keys + length);
    else
      hwy::Sorter()(keys, length, hwy::SortAscending());
}

template void sortKeyRows(int32_t *, int64_t, int64_t);
template void sortKeyRows(int64_t *, int64_t, int64_t);

} // namespace sdlc::rt
