#pragma once

#include "runtime/sparse/csr.h"

#include <functional>
#include <numeric>
#include <random>

namespace sdlc::rt::sparse::test {

using Random = std::mt19937_64;
/// The columns of each row, in any order and possibly repeated or out of range.
using Pattern = std::vector<std::vector<int64_t>>;
using ValueAt = std::function<double(int64_t row, int64_t column)>;

inline int64_t below(Random &random, int64_t limit) { return static_cast<int64_t>(random() % limit); }

inline double unsymmetric(int64_t row, int64_t column) {
  return static_cast<double>((row * 7919 + column * 104729) % 2003 - 1001) / 777;
}
inline double symmetric(int64_t row, int64_t column) {
  return unsymmetric(std::min(row, column), std::max(row, column));
}
inline double smallInteger(int64_t row, int64_t column) { return static_cast<double>((row + column) % 7 - 3); }

template <class T> struct TestMatrix {
  TestMatrix(Pattern pattern, int64_t columns, const ValueAt &valueAt) : rows(std::ssize(pattern)), columns(columns) {
    for (int64_t row = 0; row < rows; ++row) {
      std::ranges::sort(pattern[row]);
      for (int64_t previous = -1; const int64_t column : pattern[row]) {
        if (column <= previous || column >= columns)
          continue;
        indices.push_back(static_cast<int32_t>(previous = column));
        values.push_back(static_cast<T>(valueAt(row, column)));
      }
      offsets.push_back(std::ssize(indices));
    }
  }
  TestMatrix(const Pattern &pattern, const ValueAt &valueAt) : TestMatrix(pattern, std::ssize(pattern), valueAt) {}

  Matrix<T> view() const { return {rows, columns, offsets.data(), indices.data(), values.data()}; }
  Csr csr() const { return csrOf(view()); }

  int64_t rows;
  int64_t columns;
  std::vector<int64_t> offsets{0};
  std::vector<int32_t> indices;
  std::vector<T> values;
};

/// Diagonals with holes, which are placed symmetrically.
inline Pattern banded(int64_t rows, const std::vector<int64_t> &offsets) {
  Pattern pattern(rows);
  for (int64_t row = 0; row < rows; ++row)
    for (const int64_t offset : offsets)
      if (offset == 0 || std::min(row, row + offset) % 11 != 3)
        pattern[row].push_back(row + offset);
  return pattern;
}

/// Up to `most` runs of `width` columns in each row, anywhere.
inline Pattern runs(Random &random, int64_t rows, int64_t columns, int64_t most, int64_t width) {
  Pattern pattern(rows);
  for (auto &row : pattern)
    for (int64_t run = below(random, most + 1); run > 0; --run)
      for (int64_t start = below(random, columns), column = start; column < start + width; ++column)
        row.push_back(column);
  return pattern;
}

/// A symmetric pattern of random links no longer than `reach`. Some rows lack their diagonal entry.
inline Pattern mesh(Random &random, int64_t rows, int64_t reach, int64_t links) {
  Pattern pattern(rows);
  for (int64_t row = 0; row < rows; ++row) {
    if (row % 13 != 0)
      pattern[row].push_back(row);
    for (int64_t link = below(random, links + 1); link > 0; --link) {
      if (const int64_t column = row + 1 + below(random, reach); column < rows) {
        pattern[row].push_back(column);
        pattern[column].push_back(row);
      }
    }
  }
  return pattern;
}

/// Gives each point `count` unknowns, each of which is left out with a chance of `percentFixed` in 100.
inline Pattern withUnknowns(Random &random, const Pattern &points, int64_t count, int64_t percentFixed) {
  std::vector<int64_t> firsts(points.size() + 1);
  for (size_t point = 0; point < points.size(); ++point) {
    firsts[point + 1] = firsts[point];
    for (int64_t unknown = 0; unknown < count; ++unknown)
      firsts[point + 1] += below(random, 100) >= percentFixed ? 1 : 0;
  }
  Pattern pattern(firsts.back());
  for (size_t point = 0; point < points.size(); ++point)
    for (const int64_t neighbour : points[point])
      for (int64_t row = firsts[point]; row < firsts[point + 1]; ++row)
        for (int64_t column = firsts[neighbour]; column < firsts[neighbour + 1]; ++column)
          pattern[row].push_back(column);
  return pattern;
}

inline Pattern shuffled(Random &random, const Pattern &pattern) {
  std::vector<int64_t> position(pattern.size());
  std::iota(position.begin(), position.end(), 0);
  std::ranges::shuffle(position, random);
  Pattern result(pattern.size());
  for (size_t row = 0; row < pattern.size(); ++row)
    for (const int64_t column : pattern[row])
      result[position[row]].push_back(position[column]);
  return result;
}

inline Pattern powerLaw(Random &random, int64_t rows, int64_t columns) {
  Pattern pattern(rows);
  for (auto &row : pattern)
    for (int64_t entry = 2 * rows / (1 + below(random, rows)) - 2; entry > 0; --entry)
      row.push_back(below(random, columns));
  return pattern;
}

} // namespace sdlc::rt::sparse::test
