#include "runtime/gpu/routines/contract_jobs.h"
#include "runtime/gpu/routines/threads.h"

namespace sdlc::rt::gpu {
namespace {

/// Sums have the type float, double, or Word for integers.
template <class Sum> SDLC_INLINE Sum termOf(uint64_t bits, int bytes) {
  if constexpr (__is_integral(Sum))
    return bits; // Only the low bits of the result are kept.
  else
    return sizeof(Sum) == 4 || bytes == 4 ? __builtin_bit_cast(float, static_cast<uint32_t>(bits))
                                          : static_cast<Sum>(realOf(bits));
}

template <class Sum> SDLC_INLINE Word wordOfSum(Sum sum) {
  if constexpr (__is_integral(Sum))
    return sum;
  else
    return wordOf(sum);
}

SDLC_INLINE int64_t resultIndex(const ContractJob &job, int64_t z, int64_t i, int64_t j) {
  return z * job.batchStride + i * job.rowStride + j * job.columnStride;
}

/// Copies 2^lineBits lines by 2^stageBits terms to `staged`, with zeros beyond the factor's ends. Neighbouring threads
/// take the elements that are nearer in memory, and the odd pitch keeps them on different banks either way.
template <class Sum>
SDLC_INLINE void stage(const Factor &factor, int64_t z, int64_t firstLine, int lineBits, int64_t first, int64_t end,
                       int stageBits, Sum *staged) {
  const bool alongDepth = abs(factor.depthStride) < abs(factor.lineStride) || factor.lines == 1;
  const int fastBits = alongDepth ? stageBits : lineBits, count = 1 << (lineBits + stageBits);
  const int lines = lesser<int64_t>(factor.lines - firstLine, count), terms = lesser<int64_t>(end - first, count);
  const int64_t corner = factor.indexOf(z, firstLine, first);
  constexpr int kAhead = 4;
  for (int base = threadNumber(); base < count; base += kAhead * kBlockThreads) {
    const auto forEachAhead = [&](auto function) {
#pragma unroll
      for (int k = 0, i = base; k < kAhead; ++k, i += kBlockThreads) {
        const int fast = i & ((1 << fastBits) - 1), slow = i >> fastBits;
        if (i < count)
          function(k, alongDepth ? slow : fast, alongDepth ? fast : slow);
      }
    };
    uint64_t bits[kAhead] = {};
    factor.numbers.withBits([&](auto *values) {
      forEachAhead([&](int k, int line, int l) {
        if (line < lines && l < terms)
          bits[k] = values[corner + line * factor.lineStride + l * factor.depthStride];
      });
    });
    forEachAhead([&](int k, int line, int l) {
      staged[(l << lineBits) + l + line] = termOf<Sum>(bits[k], factor.numbers.bytes);
    });
  }
}

/// A block sums one part of one tile of the result. Where the result has few rows or columns, the threads that are left
/// take slices of the sum, which meet in a tree.
template <class Sum> SDLC_INLINE void multiplyTiles(ContractJob job) {
  SDLC_SHARED(staged, Sum[kStagedElements]);
  const int rows = 1 << job.rowBits, columns = 1 << job.columnBits, slices = kBlockThreads / rows / columns;
  const int column = threadNumber() & (columns - 1), row = threadNumber() >> job.columnBits & (rows - 1);
  const int slice = threadNumber() >> (job.rowBits + job.columnBits);
  const int aPitch = kPatch * rows + 1, bPitch = kPatch * columns + 1;
  Sum *aStaged = staged, *bStaged = staged + (aPitch << job.stageBits);
  const int64_t down = sharesOf(job.a.lines, kPatch * rows), across = sharesOf(job.b.lines, kPatch * columns);
  forBlockTasks(job.batch * job.parts * down * across, [&](int64_t task) {
    const int64_t left = task % across * kPatch * columns, top = task / across % down * kPatch * rows;
    const int64_t part = task / across / down % job.parts, z = task / across / down / job.parts;
    const int64_t end = lesser(job.depth, (part + 1) * job.span);
    Sum sums[kPatch][kPatch] = {};
    for (int64_t first = part * job.span; first < end; first += 1 << job.stageBits) {
      stage(job.a, z, top, job.rowBits + ceilLog2(kPatch), first, end, job.stageBits, aStaged);
      stage(job.b, z, left, job.columnBits + ceilLog2(kPatch), first, end, job.stageBits, bStaged);
      syncBlock();
      for (int l = slice; l < 1 << job.stageBits; l += slices) {
#pragma unroll
        for (int i = 0; i < kPatch; ++i)
#pragma unroll
          for (int j = 0; j < kPatch; ++j)
            sums[i][j] += aStaged[l * aPitch + row + i * rows] * bStaged[l * bPitch + column + j * columns];
      }
      syncBlock();
    }
    for (int half = kBlockThreads / 2; half >= rows * columns; half /= 2) {
      static_assert(kPatch * kPatch * kBlockThreads / 2 <= kStagedElements);
      const auto exchanged = [&](int i, int j) -> Sum & {
        return staged[(i * kPatch + j) * half + (threadNumber() & (half - 1))];
      };
      if (threadNumber() >= half && threadNumber() < 2 * half)
#pragma unroll
        for (int e = 0; e < kPatch * kPatch; ++e)
          exchanged(e / kPatch, e % kPatch) = sums[e / kPatch][e % kPatch];
      syncBlock();
      if (threadNumber() < half)
#pragma unroll
        for (int e = 0; e < kPatch * kPatch; ++e)
          sums[e / kPatch][e % kPatch] += exchanged(e / kPatch, e % kPatch);
      syncBlock();
    }
    // The sums leave through the block's memory, a row of the patch at a time, so that one loop stores them.
#pragma unroll
    for (int i = 0; i < kPatch; ++i) {
#pragma unroll
      for (int j = 0; j < kPatch; ++j)
        staged[j * kBlockThreads + threadNumber()] = sums[i][j];
#pragma unroll 1
      for (int j = 0; j < kPatch; ++j) {
        const int64_t p = top + row + i * rows, q = left + column + j * columns;
        const Word sum = wordOfSum(staged[j * kBlockThreads + threadNumber()]);
        if (slice > 0 || p >= job.a.lines || q >= job.b.lines)
          break;
        if (job.parts == 1)
          job.c.setWord(resultIndex(job, z, p, q), sum);
        else
          job.partial[((z * job.a.lines + p) * job.b.lines + q) * job.parts + part] = sum;
      }
    }
  });
}

/// A group of lanes takes each element of the result: it sums the parts or, if there are none, the terms themselves.
SDLC_INLINE void sumElements(ContractJob job) {
  const Combining add{Combiner::Add, job.c.real}, multiply{Combiner::Mul, job.c.real};
  const Group group = job.parts > 1 ? Group::forLength(job.parts) : Group{0};
  group.shareInGrid(job.batch * job.a.lines * job.b.lines, [&](int64_t element, bool active) {
    const int64_t j = element % job.b.lines, i = element / job.b.lines % job.a.lines;
    const int64_t z = element / job.b.lines / job.a.lines;
    Word sum = 0;
    group.forEach(0,
                  !active         ? 0
                  : job.parts > 1 ? job.parts
                                  : job.depth,
                  [&](int64_t l) {
                    sum = add(sum, job.parts > 1 ? job.partial[element * job.parts + l]
                                                 : multiply(job.a.numbers.word(job.a.indexOf(z, i, l)),
                                                            job.b.numbers.word(job.b.indexOf(z, j, l))));
                  });
    sum = group.reduce(sum, add);
    if (active && group.lane() == 0)
      job.c.setWord(resultIndex(job, z, i, j), sum);
  });
}

SDLC_INLINE void pack(PackJob job) {
  forEachInGrid(job.batch * job.from.lines * job.depth, [&](int64_t i) {
    const int64_t line = i / job.depth;
    job.to.setWord(
        i, job.from.numbers.word(job.from.indexOf(line / job.from.lines, line % job.from.lines, i % job.depth)));
  });
}

} // namespace

SDLC_KERNEL(multiply_tiles_f32, multiplyTiles<float>)
SDLC_KERNEL(multiply_tiles_f64, multiplyTiles<double>)
SDLC_KERNEL(multiply_tiles_i64, multiplyTiles<Word>)
SDLC_KERNEL(sum_elements, sumElements)
SDLC_KERNEL(pack_factor, pack)

} // namespace sdlc::rt::gpu
