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
  /// Rows come in ascending order.
  void append(int64_t row, std::span<const int32_t> rowColumns, const T *rowValues);
  /// Sets the elements of y in [begin, end) whose rows it has. The range is aligned as for a SparseLayout.
  void multiply(const T *x, T *y, int64_t begin, int64_t end) const;

  int64_t bytes() const;
  double nanoseconds() const;

private:
  static constexpr int kWidth = 8;

  /// One row, or `kWidth` rows that lie along the same diagonals. Those have the first row's columns, and `kWidth`
  /// values for each, or one if all rows have the same.
  struct Piece {
    enum class Kind : int8_t { Row, Diagonals, ConstantDiagonals };
    int64_t firstColumn, firstValue;
    int32_t row, length;
    Kind kind;
  };
  void joinLastRows();

  std::vector<Piece> pieces;
  std::vector<int32_t> columns;
  std::vector<T> values;
};

} // namespace sdlc::rt::sparse
