// How the threads of the routines' kernels share work and combine values. Only device code includes this.
#pragma once

#include "runtime/gpu/device/intrinsics.h"
#include "runtime/gpu/routines/numbers.h"

namespace sdlc::rt::gpu {

template <class Function> SDLC_INLINE void forEachInGrid(int64_t count, Function function) {
  for (int64_t i = gridThreadNumber(); i < count; i += gridThreadCount())
    function(i);
}

template <class Function> SDLC_INLINE void forEachInBlock(int count, Function function) {
  for (int i = threadNumber(); i < count; i += kBlockThreads)
    function(i);
}

/// All threads of a block take each of its tasks. Each task may use the block's shared memory afresh.
template <class Function> SDLC_INLINE void forBlockTasks(int64_t count, Function function) {
  for (int64_t task = blockNumber(); task < count; task += blockCount()) {
    function(task);
    syncBlock();
  }
}

/// The first of [begin, end) that is not `before`, or `end`. Those that are come first.
template <class Before> SDLC_INLINE int64_t bisect(int64_t begin, int64_t end, Before before) {
  while (begin < end) {
    const int64_t middle = begin + (end - begin) / 2;
    if (before(middle))
      begin = middle + 1;
    else
      end = middle;
  }
  return begin;
}

/// The lanes whose `number` has the same low `bits` bits as this lane's.
SDLC_INLINE LaneMask peersOf(unsigned number, int bits) {
  LaneMask peers = ~LaneMask{0};
  for (int bit = 0; bit < bits; ++bit) {
    const bool set = number >> bit & 1;
    const LaneMask votes = ballot(set);
    peers &= set ? votes : ~votes;
  }
  return peers;
}

/// Neighbouring lanes of one warp, a power of two. All lanes of the warp must reduce together.
struct Group {
  int bits;

  SDLC_INLINE int size() const { return 1 << bits; }
  SDLC_INLINE int lane() const { return threadNumber() & (size() - 1); }

  /// One in which each lane has a few of `count` elements.
  SDLC_INLINE static Group forLength(int64_t count) { return {lesser(ceilLog2(sharesOf(count, 4)), ceilLog2(kLanes))}; }

  /// A lane gets the same indices whatever the bounds, so it sees its own earlier writes without a barrier.
  template <class Function> SDLC_INLINE void forEach(int64_t begin, int64_t end, Function function) const {
#pragma unroll 1
    for (int64_t i = begin + ((lane() - begin) & (size() - 1)); i < end; i += size())
      function(i);
  }

  /// Every lane gets the same bits, if `combine` commutes.
  template <class T, class Combine> SDLC_INLINE T reduce(T value, Combine combine) const {
#pragma unroll 1
    for (int distance = 1; distance < size(); distance *= 2)
      value = combine(value, shuffleXor(value, distance));
    return value;
  }
  template <class T> SDLC_INLINE T sum(T value) const {
    return reduce(value, [](T a, T b) { return a + b; });
  }
  template <class T> SDLC_INLINE T largest(T value) const { return reduce(value, greater<T>); }

  /// Deals `count` tasks to the groups of `threads` threads, whole warps, of which this is number `rank`. To keep a
  /// warp together, `function(task, active)` is also called for tasks that do not exist.
  template <class Function>
  SDLC_INLINE void share(int64_t rank, int64_t threads, int64_t count, Function function) const {
    const int within = laneNumber() >> bits;
    for (int64_t first = (rank >> bits) - within; first < count; first += threads >> bits)
      function(first + within, first + within < count);
  }
  template <class Function> SDLC_INLINE void shareInGrid(int64_t count, Function function) const {
    share(gridThreadNumber(), gridThreadCount(), count, function);
  }
};

template <class T> struct BlockSums {
  T earlier, all;
};

/// The sum of the earlier threads' values, and that of the whole block. A barrier must come between two calls.
template <class T, class Add> SDLC_INLINE BlockSums<T> sumAcrossBlock(T value, Add add) {
  SDLC_SHARED(ofWarps, T[kBlockWarps]); // NOLINT(bugprone-dynamic-static-initializers)
  for (int distance = 1; distance < kLanes; distance *= 2)
    if (const T before = shuffleUp(value, distance); laneNumber() >= distance)
      value = add(before, value);
  if (laneNumber() == kLanes - 1)
    ofWarps[warpNumber()] = value;
  const T withinWarp = shuffleUp(value, 1);
  syncBlock();
  BlockSums<T> sums{};
  for (int warp = 0; warp < kBlockWarps; ++warp) {
    if (warp == warpNumber())
      sums.earlier = laneNumber() == 0 ? sums.all : add(sums.all, withinWarp);
    sums.all = add(sums.all, ofWarps[warp]);
  }
  return sums;
}

} // namespace sdlc::rt::gpu
