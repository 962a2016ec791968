#include "runtime/routines/sort_keys.h"

#include "runtime/routines/routine.h"

#include <hwy/contrib/sort/vqsort.h>

namespace sdlc::rt {
namespace {

/// Up to this length, a network's n log^2 n comparisons cost less than quicksort's fewer but less regular ones.
constexpr int64_t kNetworkLength = 1024;
/// Vectorised quicksort takes about a microsecond to start.
template <class Key> constexpr int64_t kCountingLength = sizeof(Key) == 4 ? 128 : 80;

/// Batcher's merge exchange (Knuth's Algorithm 5.2.2M). Its comparisons do not depend on the data, so each lane of
/// the vectors sorts a row of its own.
template <class Vector> SDLC_INLINE void mergeExchange(Vector *items, int64_t count) {
  const auto top = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(count - 1)));
  for (int64_t p = top; p > 0; p /= 2)
    for (int64_t q = 2 * top, r = 0, distance = p; q > p; q /= 2, r = p, distance = q - p)
      // Visits each i whose bit p is as in r.
      for (int64_t i = r; i + distance < count; i = (((i | p) + 1) & ~p) | r) {
        const Vector a = items[i], b = items[i + distance];
        // Without `volatile`, LLVM stores only the lanes that change, with an instruction that is very slow on AMD.
        static_cast<volatile Vector &>(items[i]) = __builtin_elementwise_min(a, b);
        static_cast<volatile Vector &>(items[i + distance]) = __builtin_elementwise_max(a, b);
      }
}

/// Sorts `kRowsAtOnce` rows.
template <class Key> SDLC_INLINE void sortByNetwork(Key *keys, int64_t length) {
  constexpr int kRows = kRowsAtOnce, kSide = 4;
  Simd<Key, kRows> items[kNetworkLength];
  const int64_t tiled = length / kSide * kSide;
  const auto turn = [&](const auto &source, const auto &target) {
    for (int64_t i = 0; i < tiled; i += kSide)
      for (int row = 0; row < kRows; row += kSide) {
        Simd<Key, kSide> tile[kSide];
#pragma unroll
        for (int k = 0; k < kSide; ++k)
          tile[k] = load<kSide>(source(row, i, k));
        transposeLanes(tile);
#pragma unroll
        for (int k = 0; k < kSide; ++k)
          store(target(row, i, k), tile[k]);
      }
    for (int64_t i = tiled; i < length; ++i)
      for (int row = 0; row < kRows; ++row)
        *target(row, i, 0) = *source(row, i, 0);
  };
  const auto inRows = [&](int row, int64_t i, int k) { return keys + (row + k) * length + i; };
  const auto inItems = [&](int row, int64_t i, int k) { return reinterpret_cast<Key *>(items + i + k) + row; };
  turn(inRows, inItems);
  mergeExchange(items, length);
  turn(inItems, inRows);
}

/// A key's place is the number of smaller keys. That takes n^2 comparisons, but in vectors and with no branch to guess.
template <int Lanes, class Key> SDLC_INLINE void sortByCounting(Key *keys, int64_t length) {
  Key places[kCountingLength<Key>], sorted[kCountingLength<Key>];
  for (int64_t i = 0; i < length; i += Lanes) {
    const Simd<Key, Lanes> own = loadFirst<Lanes>(keys + i, length - i);
    Simd<Key, Lanes> smaller = 0;
#pragma unroll 4
    for (int64_t j = 0; j < length; ++j)
      smaller -= __builtin_convertvector(own > keys[j], Simd<Key, Lanes>);
    store(places + i, smaller);
    store(sorted + i, static_cast<Simd<Key, Lanes>>(std::numeric_limits<Key>::min()));
  }
  for (int64_t i = 0; i < length; ++i)
    sorted[places[i]] = keys[i];
  // Equal keys share one place, and leave gaps after it.
  Key previous = sorted[0];
  for (int64_t i = 0; i < length; ++i)
    keys[i] = previous = std::max(previous, sorted[i]);
}

/// For each mask of lanes, the order of 32-bit words that moves those lanes to the end.
template <int Lanes> struct PartitionOrders {
  constexpr PartitionOrders() {
    for (int mask = 0; mask < 1 << Lanes; ++mask)
      for (int side = 0, next = 0; side < 2; ++side)
        for (int word = 0; word < 8; ++word)
          if ((mask >> (word * Lanes / 8) & 1) == side)
            words[mask][next++] = word;
  }
  int32_t words[1 << Lanes][8]{};
};

} // namespace

template <class Key> void sortKeyRows(Key *keys, int64_t rows, int64_t length) {
  if (length < 2)
    return;
  withBestIsa([&]<class Isa>(Isa) {
    if (length <= kNetworkLength)
      for (; rows >= kRowsAtOnce; rows -= kRowsAtOnce, keys += kRowsAtOnce * length)
        Isa::run([=] { sortByNetwork(keys, length); });
    for (; rows > 0; --rows, keys += length)
      if (length <= kCountingLength<Key>)
        Isa::run([=] { sortByCounting<kLanes<Isa, Key>>(keys, length); });
      else
        hwy::Sorter()(keys, length, hwy::SortAscending());
  });
}

template <class Key> int64_t partitionKeys(const Key *from, int64_t count, Key pivot, Key *to) {
  constexpr int kCount = 32 / sizeof(Key);
  static constexpr PartitionOrders<kCount> kOrders;
  // Each step writes to both ends of the gap between the two sides, and keeps what belongs at each.
  return withBestIsa([=]<class Isa>(Isa) {
    return Isa::run([=] {
      int64_t i = 0, low = 0, high = count;
      for (const int64_t singles = Isa::kBytes < 32 ? count : count % kCount; i < singles; ++i) {
        const Key key = from[i];
        to[low] = to[high - 1] = key;
        low += key <= pivot;
        high -= key > pivot;
      }
      for (; i < count; i += kCount) {
        const Simd<Key, kCount> keys = load<kCount>(from + i);
        const uint32_t above = bitsOf(keys > pivot);
        const auto parted =
            __builtin_bit_cast(Simd<Key, kCount>, __builtin_shufflevector(__builtin_bit_cast(Simd<int32_t, 8>, keys),
                                                                          load<8>(kOrders.words[above])));
        store(to + low, parted);
        store(to + high - kCount, parted);
        low += kCount - std::popcount(above);
        high -= std::popcount(above);
      }
      return low;
    });
  });
}

template void sortKeyRows(int32_t *, int64_t, int64_t);
template void sortKeyRows(int64_t *, int64_t, int64_t);
template int64_t partitionKeys(const int32_t *, int64_t, int32_t, int32_t *);
template int64_t partitionKeys(const int64_t *, int64_t, int64_t, int64_t *);

} // namespace sdlc::rt
