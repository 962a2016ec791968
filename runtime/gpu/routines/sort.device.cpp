#include "runtime/gpu/routines/sort_jobs.h"
#include "runtime/gpu/routines/threads.h"
#include "runtime/routines/key_order.h"

namespace sdlc::rt::gpu {
namespace {

constexpr int kItems = kSortTile / kBlockThreads;
static_assert(kDigits == kBlockThreads, "a thread counts each digit");

SDLC_INLINE int64_t signedKey(Numbers type, uint64_t bits, bool exact) {
  if (!type.real)
    return static_cast<int64_t>(type.widen(bits));
  const auto key = [exact](auto value) -> int64_t { return exact ? exactKeyOf(value) : keyOf(value); };
  return type.bytes == 8 ? key(realOf(bits)) : key(__builtin_bit_cast(float, static_cast<uint32_t>(bits)));
}

SDLC_INLINE uint64_t unsignedKey(const SortJob &job, uint64_t bits) {
  return (signedKey(job.from.values, bits, job.form.exact) ^ job.form.flip) & job.form.mask;
}

/// Assigns the element with these `bits`, from position `source` of a row, to the place `target` of the result.
SDLC_INLINE void deliver(const SortJob &job, int64_t row, int64_t source, uint64_t bits, int64_t target) {
  if (job.to.values.data != nullptr)
    job.to.values.setBits(target, bits);
  if (job.to.positions.data != nullptr)
    job.to.positions.setBits(
        target, job.from.positions.data == nullptr ? source : job.from.positions.bits(row * job.from.length + source));
}

/// Keys in a block's memory. Their positions break ties, so any sorting network is stable.
struct Tile {
  uint64_t keys[kSortTile];
  uint32_t positions[kSortTile];

  /// Batcher's bitonic network on each run of 2^bits among the first `count`, between barriers.
  SDLC_INLINE void sortRuns(int count, int bits) {
    syncBlock();
    for (int merged = 2; merged <= 1 << bits; merged *= 2)
      for (int distance = merged / 2; distance > 0; distance /= 2) {
        forEachInBlock(count / 2, [&](int pair) {
          const int low = pair + (pair & -distance), high = low ^ (2 * distance == merged ? merged - 1 : distance);
          const uint64_t a = keys[low], b = keys[high];
          const uint32_t p = positions[low], q = positions[high];
          if (b < a || (b == a && q < p))
            keys[low] = b, keys[high] = a, positions[low] = q, positions[high] = p;
        });
        syncBlock();
      }
  }
};

/// For rows that fit in a tile. Each is padded to a power of two, and a block takes as many as fit.
SDLC_INLINE void sortShortRows(SortJob job) {
  SDLC_SHARED(tile, Tile);
  const int length = static_cast<int>(job.from.length), bits = ceilLog2(length), height = kSortTile >> bits;
  forBlockTasks(sharesOf(job.rows, height), [&](int64_t task) {
    const int64_t top = task * height;
    const int count = lesser<int64_t>(height, job.rows - top) << bits;
    const auto bitsAt = [&](int slot, int i) { return job.from.values.bits((top + (slot >> bits)) * length + i); };
    forEachInBlock(count, [&](int slot) {
      const int i = slot & ((1 << bits) - 1);
      tile.keys[slot] = i < length ? unsignedKey(job, bitsAt(slot, i)) : UINT64_MAX;
      tile.positions[slot] = i;
    });
    tile.sortRuns(count, bits);
    forEachInBlock(count, [&](int slot) {
      const int64_t row = top + (slot >> bits), place = slot & ((1 << bits) - 1);
      if (const int source = static_cast<int>(tile.positions[slot]); place < job.to.length)
        deliver(job, row, source, bitsAt(slot, source), row * job.to.length + place);
    });
  });
}

/// The best few of each segment, side by side. A block gathers the elements that beat the worst of the best so far, and
/// sorts only when they fill half its tile. In a random order, ever fewer do.
SDLC_INLINE void selectBest(SortJob job) {
  constexpr int kStep = kSortTile / 2;
  SDLC_SHARED(tile, Tile);
  SDLC_SHARED(gathered, int);
  const int wanted = static_cast<int>(job.to.length / job.segments);
  forBlockTasks(job.rows * job.segments, [&](int64_t task) {
    const int64_t row = task / job.segments, begin = startOfPart(job.from.length, job.segments, task % job.segments);
    const int64_t length = startOfPart(job.from.length, job.segments, task % job.segments + 1) - begin;
    const int64_t origin = row * job.from.length + begin;
    if (threadNumber() == 0)
      gathered = 0;
    uint64_t bound = 0;
    for (int64_t done = 0; done < length; done += kStep) {
      uint64_t bits[kStep / kBlockThreads];
      job.from.values.withBits([&](auto *values) {
#pragma unroll
        for (int k = 0; k < kStep / kBlockThreads; ++k)
          bits[k] = values[origin + lesser(done + k * kBlockThreads + threadNumber(), length - 1)];
      });
      syncBlock();
#pragma unroll
      for (int k = 0; k < kStep / kBlockThreads; ++k) {
        const int64_t i = done + k * kBlockThreads + threadNumber();
        if (const uint64_t key = unsignedKey(job, bits[k]); i < length && (done == 0 || key < bound)) {
          const int slot = atomicAdd(&gathered, 1);
          tile.keys[slot] = key;
          tile.positions[slot] = static_cast<uint32_t>(i);
        }
      }
      syncBlock();
      const int count = gathered, padded = 1 << ceilLog2(count);
      if (count < kStep && done + kStep < length)
        continue;
      forEachInBlock(padded - count, [&](int i) {
        tile.keys[count + i] = UINT64_MAX;
        tile.positions[count + i] = UINT32_MAX;
      });
      tile.sortRuns(padded, ceilLog2(count));
      bound = tile.keys[wanted - 1];
      if (threadNumber() == 0)
        gathered = wanted;
    }
    forEachInBlock(wanted, [&](int place) {
      const int64_t source = tile.positions[place];
      deliver(job, row, begin + source, job.from.values.bits(origin + source), task * wanted + place);
    });
  });
}

/// One segment of a pass of the radix sort. Each warp holds a run of it, kLanes neighbours at a time.
struct RadixTile {
  SDLC_INLINE RadixTile(const SortJob &job, int64_t task)
      : row(task / job.segments), begin(task % job.segments * kSortTile),
        count(lesser<int64_t>(kSortTile, job.from.length - begin)),
        start(job.starts + (row * kDigits + threadNumber()) * job.segments + task % job.segments) {
    job.from.values.withBits([&](auto *values) {
#pragma unroll
      for (int k = 0; k < kItems; ++k)
        bits[k] = values[row * job.from.length + begin + lesser(indexOf(k), count - 1)];
    });
  }
  SDLC_INLINE static int indexOf(int item) { return (warpNumber() * kItems + item) * kLanes + laneNumber(); }

  int64_t row, begin;
  int count;
  int64_t *start; ///< Of the digit that is this thread's number.
  uint64_t bits[kItems];
};

SDLC_INLINE int digitOf(const SortJob &job, uint64_t bits) {
  return unsignedKey(job, bits) >> job.shift & (kDigits - 1);
}

SDLC_INLINE void countDigits(SortJob job) {
  SDLC_SHARED(counts, int[kDigits]);
  forBlockTasks(job.rows * job.segments, [&](int64_t task) {
    const RadixTile tile(job, task);
    counts[threadNumber()] = 0;
    syncBlock();
#pragma unroll
    for (int k = 0; k < kItems; ++k)
      if (RadixTile::indexOf(k) < tile.count)
        atomicAdd(&counts[digitOf(job, tile.bits[k])], 1);
    syncBlock();
    *tile.start = counts[threadNumber()];
  });
}

/// Orders a tile by digit in the block's memory first, so that each digit's elements are written as one run.
SDLC_INLINE void moveByDigit(SortJob job) {
  SDLC_SHARED(counts, uint16_t[kBlockWarps][kDigits]);
  SDLC_SHARED(moved, uint64_t[kSortTile]);
  SDLC_SHARED(sources, uint16_t[kSortTile]);
  SDLC_SHARED(offsets, int64_t[kDigits]);
  forBlockTasks(job.rows * job.segments, [&](int64_t task) {
    const RadixTile tile(job, task);
    for (auto &ofWarp : counts)
      ofWarp[threadNumber()] = 0;
    syncBlock();
    int digits[kItems], ranks[kItems] = {}; // A rank counts the warp's earlier elements with the same digit.
#pragma unroll
    for (int k = 0; k < kItems; ++k) {
      digits[k] = RadixTile::indexOf(k) < tile.count ? digitOf(job, tile.bits[k]) : kDigits - 1;
      if (RadixTile::indexOf(k) - laneNumber() >= tile.count)
        continue;
      const LaneMask peers = peersOf(digits[k], kDigitBits);
      uint16_t &seen = counts[warpNumber()][digits[k]];
      ranks[k] = seen + countLanes(peers & earlierLanes());
      syncWarp();
      if ((peers & earlierLanes()) == 0)
        seen += countLanes(peers);
      syncWarp();
    }
    syncBlock();
    int total = 0;
    for (auto &ofWarp : counts)
      total += ofWarp[threadNumber()];
    int next = sumAcrossBlock(total, [](int a, int b) { return a + b; }).earlier;
    offsets[threadNumber()] = *tile.start - tile.row * job.from.length - next;
    for (auto &ofWarp : counts) {
      const int own = ofWarp[threadNumber()];
      ofWarp[threadNumber()] = next;
      next += own;
    }
    syncBlock();
#pragma unroll
    for (int k = 0; k < kItems; ++k)
      if (RadixTile::indexOf(k) < tile.count) {
        const int slot = counts[warpNumber()][digits[k]] + ranks[k];
        moved[slot] = tile.bits[k];
        sources[slot] = RadixTile::indexOf(k);
      }
    syncBlock();
    forEachInBlock(tile.count, [&](int slot) {
      if (const int64_t place = offsets[digitOf(job, moved[slot])] + slot; place < job.to.length)
        deliver(job, tile.row, tile.begin + sources[slot], moved[slot], tile.row * job.to.length + place);
    });
  });
}

SDLC_INLINE void search(SearchJob job) {
  forEachInGrid(job.count, [&](int64_t i) {
    const auto keyAt = [&](int64_t place) { return signedKey(job.sorted, job.sorted.bits(place), false); };
    const uint64_t bits = job.values.bits(i);
    const int64_t key = signedKey(job.values, bits, false);
    const int64_t place = bisect(0, job.length, [&](int64_t middle) {
      return job.answer == SearchJob::AfterEquals ? keyAt(middle) <= key : keyAt(middle) < key;
    });
    const bool isNumber = !job.values.real || !__builtin_isnan(realOf(job.values.widen(bits)));
    job.result.setBits(i, job.answer != SearchJob::Membership ? place
                                                              : isNumber && place < job.length && keyAt(place) == key);
  });
}

} // namespace

SDLC_KERNEL(sort_short_rows, sortShortRows)
SDLC_KERNEL(select_best, selectBest)
SDLC_KERNEL(count_digits, countDigits)
SDLC_KERNEL(move_by_digit, moveByDigit)
SDLC_KERNEL(search_sorted, search)

} // namespace sdlc::rt::gpu
