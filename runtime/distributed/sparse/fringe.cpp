#include "runtime/distributed/sparse/fringe.h"

#include "runtime/sparse/simd.h"

#pragma clang fp contract(off)

namespace sdlc::rt::sparse {

template <class T> void Fringe<T>::append(int64_t row, std::span<const int32_t> rowColumns, const T *rowValues) {
  pieces.push_back({std::ssize(columns), std::ssize(values), static_cast<int32_t>(row),
                    static_cast<int32_t>(rowColumns.size()), Piece::Kind::Row});
  columns.insert(columns.end(), rowColumns.begin(), rowColumns.end());
  values.insert(values.end(), rowValues, rowValues + rowColumns.size());
  if (row % kWidth == kWidth - 1 && pieces.size() >= kWidth && pieces.end()[-kWidth].row == row - (kWidth - 1))
    joinLastRows();
}

template <class T> void Fringe<T>::joinLastRows() {
  Piece &first = pieces.end()[-kWidth];
  const int64_t length = first.length;
  if (std::any_of(pieces.end() - kWidth, pieces.end(), [&](const Piece &each) { return each.length != length; }))
    return;
  const int32_t *rowColumns = columns.data() + first.firstColumn;
  T *rowValues = values.data() + first.firstValue;
  for (int64_t entry = length; entry < kWidth * length; ++entry)
    if (rowColumns[entry] != rowColumns[entry - length] + 1)
      return;
  if (length == 0 || std::memcmp(rowValues, rowValues + length, (kWidth - 1) * length * sizeof(T)) == 0) {
    first.kind = Piece::Kind::ConstantDiagonals;
    values.resize(first.firstValue + length);
  } else {
    first.kind = Piece::Kind::Diagonals;
    const std::vector<T> byRows(rowValues, rowValues + kWidth * length);
    for (int64_t place = 0; place < kWidth * length; ++place)
      rowValues[place] = byRows[place % kWidth * length + place / kWidth];
  }
  columns.resize(first.firstColumn + length);
  pieces.resize(pieces.size() - (kWidth - 1));
}

template <class T> void Fringe<T>::multiply(const T *x, T *y, int64_t begin, int64_t end) const {
  const auto first = std::ranges::lower_bound(pieces, begin, {}, &Piece::row);
  const std::span<const Piece> range(first, std::ranges::lower_bound(first, pieces.end(), end, {}, &Piece::row));
  runOn(hostInstructionSet(), [&]() SDLC_INLINE_LAMBDA {
    for (const Piece &piece : range) {
      const int32_t *column = columns.data() + piece.firstColumn, *const stop = column + piece.length;
      const T *value = values.data() + piece.firstValue;
      if (piece.kind == Piece::Kind::Row) {
        double sum = 0;
        for (; column < stop; ++column, ++value)
          sum += double{*value} * x[*column];
        y[piece.row] = static_cast<T>(sum);
        continue;
      }
      Simd<double, kWidth> sums{};
      if (piece.kind == Piece::Kind::Diagonals)
        for (; column < stop; ++column, value += kWidth)
          sums += load<double, kWidth>(value) * load<double, kWidth>(x + *column);
      else
        for (; column < stop; ++column, ++value)
          sums += double{*value} * load<double, kWidth>(x + *column);
      write(y + piece.row, __builtin_convertvector(sums, Simd<T, kWidth>));
    }
  });
}

template <class T> int64_t Fringe<T>::bytes() const {
  return pieces.size() * sizeof(Piece) + columns.size() * sizeof(int32_t) + values.size() * sizeof(T);
}

template <class T> double Fringe<T>::nanoseconds() const {
  constexpr double kNanosecondsPerColumn = 0.7;
  return kNanosecondsPerColumn * static_cast<double>(columns.size() + pieces.size());
}

template class Fringe<float>;
template class Fringe<double>;

} // namespace sdlc::rt::sparse
