// Small kernels, each right or wrong in one way.
#include "runtime/gpu/device/intrinsics.h"

using namespace sdlc::rt::gpu;

namespace {

struct Affine {
  int8_t tag;
  double scale;
  int32_t shifts[3];
};

void number(int64_t *out, Affine affine, float half) {
  const int64_t i = gridThreadNumber();
  out[i] = i * affine.scale + affine.shifts[i % 3] + affine.tag * half + 1000 * gridThreadCount();
}

void copy(double *to, const double *from, int64_t offset) { to[threadNumber()] = from[threadNumber() + offset]; }

void copyWide(double *to, const double *from) {
  using Pair = double __attribute__((vector_size(16)));
  *reinterpret_cast<Pair *>(to) = *reinterpret_cast<const Pair *>(from);
}

void readShared(double *out, int index) {
  SDLC_SHARED(first, double[8]);
  SDLC_SHARED(second, double[8]);
  if (threadNumber() < 4)
    first[threadNumber()] = second[threadNumber()] = threadNumber();
  syncBlock();
  out[0] = first[index] + second[index / 2];
}

[[gnu::noinline]] int pick(Affine affine, int index) { return affine.shifts[index]; }

void readLocal(int *out, int index, int divisor) {
  int squares[40];
  for (int k = 0; k < 40; ++k)
    squares[k * 7 % 40] = k * 7 % 40 * (k * 7 % 40) + threadNumber();
  syncBlock();
  out[threadNumber()] = (squares[index] + pick({0, 0, {0, index, 0}}, index % 3)) / divisor;
}

void exchange(int64_t *out) {
  const int64_t value = threadNumber() * 0x100000001;
  out += 5 * threadNumber();
  out[0] = shuffleXor(value, kLanes - 1);
  out[1] = shuffleUp(value, 3);
  out[2] = shuffleDown(value, 3);
  out[3] = shuffle(value, 7);
  out[4] = ballot(threadNumber() % 3 == 0);
}

/// Each thread reads from the one `distance` later, twice. The bits of `barriers` say which of three are kept.
void rotate(int *out, int distance, int barriers) {
  SDLC_SHARED(ring, int[kBlockThreads]);
  const int t = threadNumber(), other = (t + distance) % kBlockThreads;
  ring[t] = t;
  if (barriers & 1)
    syncBlock();
  const int seen = ring[other];
  if (barriers & 2)
    syncBlock();
  ring[t] = seen;
  if (barriers & 4)
    syncBlock();
  out[t] = ring[other];
}

void swapInWarp(int *out, int synchronize) {
  SDLC_SHARED(values, int[kBlockThreads]);
  values[threadNumber()] = threadNumber();
  if (synchronize)
    syncWarp();
  out[threadNumber()] = values[threadNumber() ^ 1];
}

/// Blocks pass their numbers round, `steps` times.
void relay(Launch launch, int64_t *values, int steps) {
  const int64_t i = gridThreadNumber(), n = gridThreadCount();
  values[i] = i;
  for (int step = 0; step < steps; ++step) {
    syncGrid(launch.workspace);
    const int64_t next = values[(i + kBlockThreads) % n];
    syncGrid(launch.workspace);
    values[i] = next;
  }
}

void recordOrder(int *order, int *count) { order[atomicAdd(count, 1)] = gridThreadNumber(); }

void countAtomically(int64_t *totals) {
  SDLC_SHARED(odd, int);
  if (threadNumber() == 0)
    odd = 0;
  syncBlock();
  atomicAdd(&odd, threadNumber() % 2);
  syncBlock();
  atomicMax(totals, gridThreadNumber() * odd);
  for (int64_t seen = 0, before; (before = atomicCompareExchange(totals + 1, seen, seen + 2)) != seen;)
    seen = before;
}

void returnBeforeBarrier() {
  if (threadNumber() != 77)
    syncBlock();
}

void splitBarrier(volatile int *out) {
  if (threadNumber() < 64) {
    out[0] = 1;
    syncBlock();
    out[1] = out[0];
  } else {
    out[2] = out[3];
    syncBlock();
    out[3] = 1;
    out[2] = 1;
  }
}

void shuffleInBranch(int *out) {
  if (laneNumber() < 16)
    out[0] = shuffleXor(threadNumber(), 1);
}

/// The last thread of block 0 sets the flag if `set`, and all others spin on it without a pause.
void awaitFlag(int *flag, int set) {
  if (gridThreadNumber() == kBlockThreads - 1 && set)
    atomicStore(flag, 1);
  while (laneNumber() == 0 && atomicLoad(flag) == 0) {
  }
}

void trap() { __builtin_trap(); }

void hoard(double *out, int index) {
  SDLC_SHARED(values, double[5000]);
  values[threadNumber()] = 1;
  syncBlock();
  out[0] = values[index];
}

void arithmetic(double *wide, float *narrow) {
  const double product = wide[0] * wide[1];
  wide[3] = product + wide[2];
  wide[4] = wide[0] * wide[1] + wide[2];
  narrow[2] = narrow[0] / narrow[1];
  narrow[3] = sqrt(narrow[0]);
}

} // namespace

SDLC_KERNEL(number, number)
SDLC_KERNEL(copy, copy)
SDLC_KERNEL(copy_wide, copyWide)
SDLC_KERNEL(read_shared, readShared)
SDLC_KERNEL(read_local, readLocal)
SDLC_KERNEL(exchange, exchange)
SDLC_KERNEL(rotate, rotate)
SDLC_KERNEL(swap_in_warp, swapInWarp)
SDLC_KERNEL(relay, relay)
SDLC_KERNEL(record_order, recordOrder)
SDLC_KERNEL(count_atomically, countAtomically)
SDLC_KERNEL(return_before_barrier, returnBeforeBarrier)
SDLC_KERNEL(split_barrier, splitBarrier)
SDLC_KERNEL(shuffle_in_branch, shuffleInBranch)
SDLC_KERNEL(await_flag, awaitFlag)
SDLC_KERNEL(trap, trap)
SDLC_KERNEL(hoard, hoard)
SDLC_KERNEL(arithmetic, arithmetic)
