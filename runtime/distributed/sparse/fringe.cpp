#include "runtime/distributed/sparse/fringe.h"

#include "runtime/sparse/simd.h"

#pragma clang fp contract(off)

namespace sdlc::rt::sparse {
namespace {

constexpr int kLanes = 4;

/// The rows of one run, counted from its first.
template <class T, bool isConstant> struct RunProduct {
  template <int Vectors> SDLC_INLINE void multiplyVectors(int64_t row) const {
    Simd<double, kLanes> sums[Vectors]{};
    for (int64_t diagonal = 0; diagonal < diagonals; ++diagonal) {
      const T *from = x + columns[diagonal] + row;
#pragma GCC unroll 8
      for (int64_t k = 0; k < Vectors; ++k) {
        if constexpr (isConstant)
          sums[k] += double{values[diagonal]} * load<double, kLanes>(from + k * kLanes);
        else
          sums[k] += load<double, kLanes>(values + diagonal * rows + row + k * kLanes) *
                     load<double, kLanes>(from + k * kLanes);
      }
    }
#pragma GCC unroll 8
    for (int64_t k = 0; k < Vectors; ++k)
      write(y + row + k * kLanes, __builtin_convertvector(sums[k], Simd<T, kLanes>));
  }

  /// The last step goes back over rows that are done, if that saves it from a shorter form.
  template <int Vectors> SDLC_INLINE void multiplyInSteps(int64_t begin, int64_t end) const {
    constexpr int64_t kStep = int64_t{Vectors} * kLanes;
    for (int64_t row = begin; row < end; row += kStep)
      multiplyVectors<Vectors>(std::min(row, end - kStep));
  }

  SDLC_INLINE void multiply(int64_t begin, int64_t end) const {
    constexpr int kMostVectors = 8;
    if (end - begin >= int64_t{kMostVectors} * kLanes)
      return multiplyInSteps<kMostVectors>(begin, end);
    if (end - begin >= kLanes)
      return multiplyInSteps<1>(begin, end);
    for (int64_t row = begin; row < end; ++row) {
      double sum = 0;
      for (int64_t diagonal = 0; diagonal < diagonals; ++diagonal)
        sum += double{values[isConstant ? diagonal : diagonal * rows + row]} * x[columns[diagonal] + row];
      y[row] = static_cast<T>(sum);
    }
  }

  const int32_t *columns;
  const T *values, *x;
  T *y;
  int64_t rows, diagonals;
};

} // namespace

template <class T> bool Fringe<T>::continuesRun(int64_t row, std::span<const int32_t> rowColumns) const {
  if (runs.empty() || runs.back().row + runs.back().rows != row)
    return false;
  const Run &run = runs.back();
  return std::ranges::equal(std::span(columns).subspan(run.firstColumn), rowColumns,
                            [&](int64_t first, int64_t column) { return first + run.rows == column; });
}

template <class T> void Fringe<T>::append(int64_t row, std::span<const int32_t> rowColumns, const T *rowValues) {
  if (!continuesRun(row, rowColumns)) {
    finish();
    runs.push_back({std::ssize(columns), std::ssize(values), static_cast<int32_t>(row), 0,
                    static_cast<int32_t>(rowColumns.size()), false});
    columns.insert(columns.end(), rowColumns.begin(), rowColumns.end());
  }
  ++runs.back().rows;
  values.insert(values.end(), rowValues, rowValues + rowColumns.size());
}

template <class T> void Fringe<T>::finish() {
  if (runs.empty())
    return;
  Run &run = runs.back();
  const int64_t diagonals = run.diagonals, rows = run.rows;
  constexpr double kScalarNanoseconds = 0.7, kVectorNanoseconds = 0.15;
  nanoseconds +=
      (rows < kLanes ? kScalarNanoseconds : kVectorNanoseconds) * static_cast<double>(rows * (diagonals + 1));
  T *own = values.data() + run.firstValue;
  run.isConstant = diagonals == 0 || std::memcmp(own, own + diagonals, (rows - 1) * diagonals * sizeof(T)) == 0;
  if (run.isConstant)
    return values.resize(run.firstValue + diagonals);
  const std::vector<T> byRows(own, own + rows * diagonals);
  for (int64_t row = 0; row < rows; ++row)
    for (int64_t diagonal = 0; diagonal < diagonals; ++diagonal)
      own[diagonal * rows + row] = byRows[row * diagonals + diagonal];
}

template <class T> void Fringe<T>::multiply(const T *x, T *y, int64_t begin, int64_t end) const {
  const auto first = std::ranges::partition_point(runs, [&](const Run &run) { return run.row + run.rows <= begin; });
  runOn(hostInstructionSet(), [&]() SDLC_INLINE_LAMBDA {
    for (auto run = first; run != runs.end() && run->row < end; ++run) {
      const int64_t from = std::max<int64_t>(begin - run->row, 0), to = std::min<int64_t>(end - run->row, run->rows);
      const int32_t *ownColumns = columns.data() + run->firstColumn;
      const T *ownValues = values.data() + run->firstValue;
      if (run->isConstant)
        RunProduct<T, true>{ownColumns, ownValues, x, y + run->row, run->rows, run->diagonals}.multiply(from, to);
      else
        RunProduct<T, false>{ownColumns, ownValues, x, y + run->row, run->rows, run->diagonals}.multiply(from, to);
    }
  });
}

template <class T> int64_t Fringe<T>::bytes() const {
  return runs.size() * sizeof(Run) + columns.size() * sizeof(int32_t) + values.size() * sizeof(T);
}

template class Fringe<float>;
template class Fringe<double>;

} // namespace sdlc::rt::sparse
