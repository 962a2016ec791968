#pragma once

#include "runtime/sparse/layout.h"

#include <algorithm>
#include <ranges>
#include <string>
#include <vector>

namespace sdlc::rt::sparse {

/// The borrowed arrays of a Csr, with their element type.
template <class T> struct Matrix {
  int64_t entries() const { return offsets[rows] - offsets[0] - skipped; }
  int64_t length(int64_t row) const { return ends[row] - offsets[row]; }
  int64_t column(int64_t entry) const { return int64_t{indices[entry]} - firstColumn; }
  /// The cost of the rows before `row`, in entries.
  int64_t workBefore(int64_t row) const { return offsets[row] - offsets[0] + kRowWork * row; }

  static constexpr int64_t kRowWork = 4;
  int64_t rows;
  int64_t columns;
  const int64_t *offsets;
  const int32_t *indices;
  const T *values;
  const int64_t *ends = offsets != nullptr ? offsets + 1 : nullptr;
  int64_t skipped = 0;
  int32_t firstColumn = 0;
};

template <class T> Matrix<T> matrixOf(const Csr &csr) {
  const int64_t *ends = csr.ends != nullptr ? csr.ends : csr.offsets + 1;
  return {csr.rows, csr.columns, csr.offsets,    csr.indices, static_cast<const T *>(csr.values),
          ends,     csr.skipped, csr.firstColumn};
}

template <class T> Csr csrOf(const Matrix<T> &matrix) {
  const Element element = sizeof(T) == sizeof(float) ? Element::Float32 : Element::Float64;
  return {matrix.rows, matrix.columns, matrix.offsets, matrix.indices,    matrix.values,
          element,     matrix.ends,    matrix.skipped, matrix.firstColumn};
}

/// The sum of `x` times the entries [entry, stop). It is in double, so that long float rows stay accurate.
template <class T> double sumOfProducts(const Matrix<T> &matrix, const T *x, int64_t entry, int64_t stop) {
  const auto term = [&](int64_t at) { return double{matrix.values[at]} * x[matrix.column(at)]; };
  double sum = 0;
  for (; entry + 4 <= stop; entry += 4)
    sum += (term(entry) + term(entry + 1)) + (term(entry + 2) + term(entry + 3));
  for (; entry < stop; ++entry)
    sum += term(entry);
  return sum;
}

/// Beyond this many entries, a product waits for memory.
constexpr int64_t kStreamedEntries = int64_t{1} << 21;

/// A matrix together with its arrays, where they are not the caller's.
template <class T> struct HeldMatrix {
  Matrix<T> matrix{};
  Memory offsets;
  Memory indices;
  Memory values;
};

inline int64_t divideUp(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }

template <class T> Memory allocate(int64_t count) { return Memory(count * static_cast<int64_t>(sizeof(T))); }

/// Cuts `rows` at multiples of `unit` into parts of about equal work. `workBefore(row)` must not decrease.
template <class Work> void splitRows(int64_t rows, int64_t unit, int parts, int64_t *bounds, const Work &workBefore) {
  const auto total = static_cast<double>(workBefore(rows));
  const auto units = std::views::iota(int64_t{0}, divideUp(rows, unit));
  const auto rowOf = [&](int64_t index) { return std::min(index * unit, rows); };
  bounds[0] = 0;
  for (int part = 1; part < parts; ++part) {
    const auto isBefore = [&](int64_t index) {
      return static_cast<double>(workBefore(rowOf(index)) + workBefore(rowOf(index + 1))) < 2 * total * part / parts;
    };
    bounds[part] = rowOf(std::ranges::partition_point(units, isBefore) - units.begin());
  }
  bounds[parts] = rows;
}

/// The row ranges on which the threads of a team inspect a matrix.
class Parts {
public:
  template <class Work> Parts(Team &team, int64_t rows, int64_t unit, const Work &workBefore) : team(team) {
    bounds.resize(std::clamp<int64_t>(workBefore(rows) / kLeastWork, 1, team.size()) + 1);
    splitRows(rows, unit, size(), bounds.data(), workBefore);
  }
  template <class T>
  Parts(Team &team, const Matrix<T> &matrix, int64_t unit)
      : Parts(team, matrix.rows, unit, [&](int64_t row) { return matrix.workBefore(row); }) {}

  int size() const { return static_cast<int>(bounds.size()) - 1; }
  /// Calls `function(part, begin, end)` for all parts in parallel.
  template <class Function> void run(const Function &function) const {
    team.run(size(), [&](int part) { function(part, bounds[part], bounds[part + 1]); });
  }

private:
  static constexpr int64_t kLeastWork = 4096;
  Team &team;
  std::vector<int64_t> bounds;
};

/// A matrix whose arrays are still to be filled.
template <class T> HeldMatrix<T> allocateMatrix(int64_t rows, int64_t columns, int64_t entries) {
  HeldMatrix<T> held{{}, allocate<int64_t>(rows + 1), allocate<int32_t>(entries), allocate<T>(entries)};
  held.matrix = {rows, columns, held.offsets.template data<int64_t>(), held.indices.template data<int32_t>(),
                 held.values.template data<T>()};
  return held;
}

/// The message for a matrix whose rows exceed a column index.
std::string cannotTranspose(int64_t rows);

template <class T> HeldMatrix<T> transpose(const Matrix<T> &matrix, Team &team);

} // namespace sdlc::rt::sparse
