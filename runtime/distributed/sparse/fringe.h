#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace sdlc::rt::sparse {

/// Rows that more than one rank multiplies. Each is summed in double, in the order given and without fused operations,
/// so every rank gets the same bits. If they did not, a ghost would drift from its owner's element by rounding errors
/// that later products amplify, and a Krylov basis would no longer satisfy its own recurrence.
template <class T> class Fringe {
public:
  /// Rows come in ascending order, and `finish` follows the last.
  void append(int64_t row, std::span<const int32_t> rowColumns, const T *rowValues);
  void finish();
  /// Sets the elements of y in [begin, end) whose rows it has.
  void multiply(const T *x, T *y, int64_t begin, int64_t end) const;

  int64_t bytes() const;
  double nanoseconds = 0;

private:
  /// Adjacent rows that lie along the same diagonals, or a row alone. It has the columns of its first row, and the
  /// values of one diagonal after another: one for each row, or one in all if the rows are alike.
  struct Run {
    int64_t firstColumn, firstValue;
    int32_t row, rows, diagonals;
    bool isConstant;
  };
  bool continuesRun(int64_t row, std::span<const int32_t> rowColumns) const;

  std::vector<Run> runs; ///< Until it is finished, the last one has its values row by row.
  std::vector<int32_t> columns;
  std::vector<T> values;
};

} // namespace sdlc::rt::sparse
