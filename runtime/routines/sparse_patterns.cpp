// Operations that make a new sparse pattern. A pattern is two operands, row offsets and column indices. A merge
// says only where each new entry comes from, and a map combines the values: that serves every function, fuses with
// what follows, and leaves the pattern work loop-invariant when only the values change.

#include "runtime/routines/sparse_patterns.h"

#include "runtime/routines/routine.h"
#include "runtime/routines/sort_keys.h"

#include <utility>
#include <vector>

namespace sdlc::rt {
namespace {

struct Pattern {
  explicit Pattern(const View *operands)
      : offsets(operands[0].as<int64_t>()), columns(operands[1].as<int32_t>()), rows(operands[0].size() - 1),
        entries(offsets[rows]) {}
  int64_t lengthOf(int64_t row) const { return offsets[row + 1] - offsets[row]; }

  const int64_t *offsets;
  const int32_t *columns;
  int64_t rows, entries;
};

/// Walks one row of two patterns together, calling `visit(column, entryOfA, entryOfB)` with -1 for a missing entry.
/// With `both`, visits only the columns that the two share.
template <class Visit> void mergeRow(const Pattern a, const Pattern b, int64_t row, bool both, Visit visit) {
  int64_t p = a.offsets[row], q = b.offsets[row];
  const int64_t pEnd = a.offsets[row + 1], qEnd = b.offsets[row + 1];
  while (p < pEnd && q < qEnd) {
    const int32_t column = std::min(a.columns[p], b.columns[q]);
    const bool inA = a.columns[p] <= b.columns[q], inB = b.columns[q] <= a.columns[p];
    if (!both || inA == inB)
      visit(column, inA ? p : -1, inB ? q : -1);
    p += inA;
    q += inB;
  }
  for (; !both && p < pEnd; ++p)
    visit(a.columns[p], p, -1);
  for (; !both && q < qEnd; ++q)
    visit(b.columns[q], -1, q);
}

/// How many columns one row of two patterns shares. Merges blocks of columns, comparing all pairs of two blocks at
/// once.
SDLC_INLINE int64_t countShared(const Pattern &a, const Pattern &b, int64_t row) {
  constexpr int kBlock = 8;
  int64_t p = a.offsets[row], q = b.offsets[row], shared = 0;
  for (const int64_t pEnd = a.offsets[row + 1], qEnd = b.offsets[row + 1]; p < pEnd && q < qEnd;) {
    const Simd<int32_t, kBlock> block = loadFirst<kBlock>(a.columns + p, pEnd - p, -1);
    Simd<int32_t, kBlock> found = 0;
#pragma unroll
    for (int k = 0; k < kBlock; ++k)
      found |= block == b.columns[std::min(q + k, qEnd - 1)];
    shared += std::popcount(bitsOf(found != 0));
    const int32_t lastOfA = a.columns[std::min(p + kBlock, pEnd) - 1],
                  lastOfB = b.columns[std::min(q + kBlock, qEnd) - 1];
    p += lastOfA <= lastOfB ? kBlock : 0;
    q += lastOfB <= lastOfA ? kBlock : 0;
  }
  return shared;
}

/// Calls `visit(column, entryOfA, entryOfB)` for each term of one row of the product A B. Prefetches the rows of B
/// that come next, with their values if those are given.
template <class T, class Visit>
void forTerms(const Pattern a, const Pattern b, const T *bValues, int64_t row, Visit visit) {
  constexpr int64_t kAhead = 8;
  for (int64_t p = a.offsets[row], pEnd = a.offsets[row + 1]; p < pEnd; ++p) {
    if (p + 2 * kAhead < a.entries) {
      __builtin_prefetch(b.offsets + a.columns[p + 2 * kAhead]);
      const int64_t later = b.offsets[a.columns[p + kAhead]];
      __builtin_prefetch(b.columns + later);
      if (bValues != nullptr)
        __builtin_prefetch(bValues + later);
    }
    for (int64_t q = b.offsets[a.columns[p]], qEnd = b.offsets[a.columns[p] + 1]; q < qEnd; ++q)
      visit(b.columns[q], p, q);
  }
}

/// The distinct columns of one row at a time, as a bit per column and a list of the words in use. Sorting that list
/// orders the columns, and costs the less the more they cluster.
class ColumnSet {
public:
  explicit ColumnSet(int64_t columns) : bits(columns / 64 + 1), used(columns / 64 + 2) {}

  void insert(int32_t column) {
    uint64_t &word = bits[column / 64U];
    used[usedCount] = static_cast<int32_t>(column / 64U);
    usedCount += word == 0;
    word |= uint64_t{1} << (column % 64U);
  }

  /// Empties the set, calling `visit(column)` in ascending order.
  template <class Visit> void drain(Visit visit) {
    if (std::ssize(bits) < usedCount * 16) {
      usedCount = 0;
      for (int32_t w = 0; w < std::ssize(bits); ++w) {
        used[usedCount] = w;
        usedCount += bits[w] != 0;
      }
    } else {
      sortKeyRows(used.data(), 1, usedCount);
    }
    for (int64_t k = 0; k < usedCount; ++k)
      for (uint64_t word = std::exchange(bits[used[k]], 0); word != 0; word &= word - 1)
        visit(used[k] * 64 + std::countr_zero(word));
    usedCount = 0;
  }

private:
  std::vector<uint64_t> bits;
  std::vector<int32_t> used;
  int64_t usedCount = 0;
};

/// Gustavson's method: each row is summed in a dense accumulator.
template <class T> void multiplyEntries(const View *inputs, const View *outputs, Team *team) {
  const Pattern a(inputs), b(inputs + 2);
  const int64_t width = integerOf(inputs[4]);
  const View &offsets = inputs[5];
  const T *aValues = inputs[6].as<T>(), *bValues = inputs[7].as<T>();
  forSegments(team, threadsFor(team, outputs[0].size() * 4), offsets, [&](int, int64_t begin, int64_t end) {
    ColumnSet set(width);
    const Scratch<T> sums(width);
    std::fill_n(sums.data(), width, T{});
    int64_t entry = offsets.as<int64_t>()[begin];
    for (int64_t row = begin; row < end; ++row) {
      forTerms(a, b, bValues, row, [&](int32_t column, int64_t p, int64_t q) {
        set.insert(column);
        sums[column] += aValues[p] * bValues[q];
      });
      set.drain([&](int32_t column) {
        outputs[0].as<int32_t>()[entry] = column;
        outputs[1].as<T>()[entry++] = std::exchange(sums[column], T{});
      });
    }
  });
}

/// Appends each entry of some rows to its column, at the place that `next` holds for it.
template <class T>
void scatterRows(const Pattern a, const T *values, int64_t begin, int64_t end, int64_t *next, int32_t *rows, T *moved) {
  constexpr int64_t kAhead = 16;
  for (int64_t row = begin; row < end; ++row)
    for (int64_t entry = a.offsets[row], last = a.offsets[row + 1]; entry < last; ++entry) {
      if (entry + 2 * kAhead < a.entries) {
        __builtin_prefetch(next + a.columns[entry + 2 * kAhead], 1);
        const int64_t later = next[a.columns[entry + kAhead]];
        __builtin_prefetch(rows + later, 1);
        __builtin_prefetch(moved + later, 1);
      }
      const int64_t place = next[a.columns[entry]]++;
      rows[place] = static_cast<int32_t>(row);
      moved[place] = values[entry];
    }
}

} // namespace

/// (pattern, entries) -> the transposed pattern and its entries.
SDLC_DEFINE_ROUTINE(sparse_transpose) {
  const Pattern a(inputs);
  const int64_t width = outputs[0].size() - 1;
  // Each thread counts its rows' entries by column; the counters together take no more room than the entries.
  const auto parts = static_cast<int>(std::clamp<int64_t>(a.entries / (width + 1), 1, threadsFor(team, a.entries * 2)));
  const Scratch<int64_t> cursors(parts * width);
  forSegments(team, parts, inputs[0], [&](int part, int64_t begin, int64_t end) {
    int64_t *counts = cursors.data() + part * width;
    std::fill_n(counts, width, 0);
    for (int64_t entry = a.offsets[begin], last = a.offsets[end]; entry < last; ++entry)
      ++counts[a.columns[entry]];
  });
  auto *offsets = outputs[0].as<int64_t>();
  for (int64_t column = 0, total = 0; column < width; ++column) {
    offsets[column] = total;
    for (int part = 0; part < parts; ++part)
      total += std::exchange(cursors[part * width + column], total);
  }
  offsets[width] = a.entries;
  withEntryType(inputs[2], [&]<class T>(T) {
    forSegments(team, parts, inputs[0], [&](int part, int64_t begin, int64_t end) {
      scatterRows(a, inputs[2].as<T>(), begin, end, cursors.data() + part * width, outputs[1].as<int32_t>(),
                  outputs[2].as<T>());
    });
  });
}

/// (pattern, entries, picks, offsets of the result) -> the columns and entries of the picked rows.
SDLC_DEFINE_ROUTINE(sparse_take) {
  const Pattern a(inputs);
  const int64_t *picks = inputs[3].as<int64_t>(), *offsets = inputs[4].as<int64_t>();
  withEntryType(inputs[2], [&]<class T>(T) {
    forSegments(team, threadsFor(team, outputs[0].size() / 2), inputs[4], [&](int, int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row)
        if (const int64_t length = offsets[row + 1] - offsets[row]; length > 0) {
          const int64_t source = a.offsets[picks[row]];
          std::copy_n(a.columns + source, length, outputs[0].as<int32_t>() + offsets[row]);
          std::copy_n(inputs[2].as<T>() + source, length, outputs[1].as<T>() + offsets[row]);
        }
    });
  });
}

/// (pattern A, pattern B, both) -> the length of each row of their union, or with `both` of their intersection.
SDLC_DEFINE_ROUTINE(sparse_merge_count) {
  const Pattern a(inputs), b(inputs + 2);
  const bool both = integerOf(inputs[4]);
  forSegments(team, threadsFor(team, a.entries + b.entries), inputs[0], [&](int, int64_t begin, int64_t end) {
    withWideVectors([=, lengths = outputs[0].as<int64_t>()] {
      for (int64_t row = begin; row < end; ++row) {
        const int64_t shared = countShared(a, b, row);
        lengths[row] = both ? shared : a.lengthOf(row) + b.lengthOf(row) - shared;
      }
    });
  });
}

/// (pattern A, pattern B, both, offsets of the result) -> its columns, and each entry's source in A and in B, or -1.
SDLC_DEFINE_ROUTINE(sparse_merge) {
  const Pattern a(inputs), b(inputs + 2);
  const bool both = integerOf(inputs[4]);
  forSegments(team, threadsFor(team, a.entries + b.entries), inputs[5], [&](int, int64_t begin, int64_t end) {
    const auto *offsets = inputs[5].as<int64_t>();
    auto *columns = outputs[0].as<int32_t>();
    auto *ofA = outputs[1].as<int64_t>(), *ofB = outputs[2].as<int64_t>();
    for (int64_t row = begin, entry = offsets[begin]; row < end; ++row)
      if (entry < offsets[row + 1])
        mergeRow(a, b, row, both, [&](int32_t column, int64_t p, int64_t q) {
          columns[entry] = column;
          ofA[entry] = p;
          ofB[entry++] = q;
        });
  });
}

/// (pattern A, pattern B, columns of B) -> the length of each row of A B.
SDLC_DEFINE_ROUTINE(sparse_product_count) {
  const Pattern a(inputs), b(inputs + 2);
  const int64_t width = integerOf(inputs[4]), terms = a.entries * (b.entries / (b.rows + 1) + 1);
  forSegments(team, threadsFor(team, terms), inputs[0], [&](int, int64_t begin, int64_t end) {
    const Scratch<int64_t> lastRow(width);
    std::fill_n(lastRow.data(), width, -1);
    for (int64_t row = begin; row < end; ++row) {
      int64_t length = 0;
      forTerms<char>(a, b, nullptr, row,
                     [&](int32_t column, int64_t, int64_t) { length += std::exchange(lastRow[column], row) != row; });
      outputs[0].as<int64_t>()[row] = length;
    }
  });
}

/// (pattern A, pattern B, columns of B, offsets of A B, entries of A, entries of B) -> the columns and entries of A B.
SDLC_DEFINE_ROUTINE(sparse_product) {
  withEntryType(outputs[1], [&]<class T>(T) {
    if constexpr (!std::is_integral_v<T>)
      multiplyEntries<T>(inputs, outputs, team);
    else if constexpr (!std::is_same_v<T, bool>)
      multiplyEntries<std::make_unsigned_t<T>>(inputs, outputs, team);
  });
}

} // namespace sdlc::rt
