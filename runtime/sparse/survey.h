#pragma once

#include "runtime/sparse/csr.h"

#include <bitset>
#include <cmath>
#include <span>

namespace sdlc::rt::sparse {

/// The greatest distance of an entry from the diagonal.
template <class T> int64_t bandwidth(const Matrix<T> &matrix, Team &team) {
  const Parts parts(team, matrix, 1);
  std::vector<int64_t> widths(parts.size());
  parts.run([&](int part, int64_t begin, int64_t end) {
    int64_t width = 0;
    for (int64_t row = begin; row < end; ++row)
      if (matrix.length(row) > 0)
        width = std::max({width, row - matrix.column(matrix.offsets[row]), matrix.column(matrix.ends[row] - 1) - row});
    widths[part] = width;
  });
  return std::ranges::max(widths);
}

/// How many runs of `width` adjacent columns cover these ascending ones.
inline int32_t countRuns(std::span<const int32_t> columns, int width) {
  int32_t runs = 0;
  int64_t covered = 0;
  for (const int64_t column : columns) {
    const bool starts = column >= covered;
    runs += starts;
    covered = starts ? column + width : covered;
  }
  return runs;
}

template <class T> bool fitsFloat(T value) { return static_cast<float>(value) == value; }

/// Whether a double matrix loses nothing when stored as float.
template <class T> bool canNarrow(const Matrix<T> &matrix, Team &team) {
  if (sizeof(T) == sizeof(float))
    return false;
  std::atomic<bool> fits = true;
  Parts(team, matrix, 1).run([&](int, int64_t begin, int64_t end) {
    if (!std::all_of(matrix.values + matrix.offsets[begin], matrix.values + matrix.offsets[end],
                     [](T value) { return fitsFloat(value); }))
      fits = false;
  });
  return fits;
}

/// These follow multiples of the golden ratio, which fall in step with no grid.
inline auto samplesBelow(int64_t limit, int count) {
  return std::views::iota(1, count + 1) | std::views::transform([limit](int sample) {
           const uint64_t fraction = sample * uint64_t{0x9E3779B97F4A7C15};
           return static_cast<int64_t>(static_cast<__uint128_t>(fraction) * limit >> 64);
         });
}

/// Calls `visit(row, column, value)` for the first entries of `count` rows of a matrix that has some.
template <class T, class Visit> void sampleRows(const Matrix<T> &matrix, int count, const Visit &visit) {
  constexpr int64_t kEntriesPerRow = 256;
  for (const int64_t row : samplesBelow(matrix.rows, count)) {
    const int64_t first = matrix.offsets[row];
    for (int64_t entry = first; entry < first + std::min(matrix.length(row), kEntriesPerRow); ++entry)
      visit(row, matrix.column(entry), matrix.values[entry]);
  }
}

/// A guess from a few rows, which only saves trying a layout in vain.
template <class T> bool looksSymmetric(const Matrix<T> &matrix) {
  bool symmetric = matrix.rows == matrix.columns;
  sampleRows(matrix, 8, [&](int64_t row, int64_t column, T value) {
    if (!symmetric)
      return;
    const int32_t *last = matrix.indices + matrix.ends[column];
    const int64_t index = row + matrix.firstColumn;
    const int32_t *mirror = std::lower_bound(matrix.indices + matrix.offsets[column], last, index);
    symmetric = mirror != last && *mirror == index && matrix.values[mirror - matrix.indices] == value;
  });
  return symmetric;
}

/// The estimated share of entries that lie more than `distance` from the diagonal.
template <class T> double shareBeyond(const Matrix<T> &matrix, int64_t distance) {
  double beyond = 0;
  double all = 1;
  sampleRows(matrix, 256, [&](int64_t row, int64_t column, T) {
    beyond += std::abs(column - row) > distance ? 1 : 0;
    ++all;
  });
  return beyond / all;
}

/// The estimated share of entries that read a cache line of x which no entry shortly before them has read.
template <class T> double shareOfNewLines(const Matrix<T> &matrix) {
  constexpr int kSamples = 8;
  const int64_t stretch = std::min<int64_t>(1024, matrix.entries());
  size_t lines = 0;
  for (const int64_t first : samplesBelow(matrix.entries() - stretch + 1, kSamples)) {
    std::bitset<1 << 14> seen;
    for (const uint32_t column : std::span(matrix.indices + matrix.offsets[0] + first, stretch))
      seen[column / (64 / sizeof(T)) * 0x9E3779B97F4A7C15 >> 50] = true;
    lines += seen.count();
  }
  return static_cast<double>(lines) / static_cast<double>(kSamples * stretch);
}

} // namespace sdlc::rt::sparse
