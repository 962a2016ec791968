#include "runtime/distributed/sparse/border.h"

#include "runtime/core/rounding.h"
#include "runtime/sparse/storage.h"

#include <numeric>

namespace sdlc::rt::sparse {

template <class T>
Border<T>::Border(const ColumnCut<T> &cut, const Split &columns, const int32_t *order, int64_t products, Team &team) {
  const int64_t allRows = cut.whole.rows;
  const int64_t entries = cut.remoteEntries();
  const auto sourceOf = [&](int64_t row) { return order != nullptr ? order[row] : row; };
  for (int64_t row = 0; row < allRows; ++row)
    if (cut.remoteLength(sourceOf(row)) > 0)
      rows.push_back(row);
  interior = longestGap(rows, allRows);
  const bool isDense = 2 * std::ssize(rows) > allRows;
  if (isDense) {
    rows.resize(allRows);
    std::iota(rows.begin(), rows.end(), 0);
  }

  held = allocateMatrix<T>(std::ssize(rows), 0, entries);
  auto *offsets = held.offsets.template data<int64_t>();
  auto *indices = held.indices.template data<int32_t>();
  auto *values = held.values.template data<T>();
  int64_t count = *offsets = 0;
  for (const int64_t row : rows) {
    cut.forRemote(sourceOf(row), [&](int32_t column, T value) {
      indices[count] = column;
      values[count++] = value;
    });
    *++offsets = count;
  }
  halo = Halo::fetching(columns, numberGhosts({indices, indices + entries}));
  if (order != nullptr) {
    std::vector<int32_t> position(allRows);
    for (int64_t row = 0; row < allRows; ++row)
      position[order[row]] = static_cast<int32_t>(row);
    for (int32_t &index : halo.sent)
      index = position[index];
  }

  constexpr double kNanosecondsPerEntry = 0.5;
  nanoseconds = kNanosecondsPerEntry * static_cast<double>(entries + std::ssize(rows));
  bytes = entries * (sizeof(T) + sizeof(int32_t)) + 2 * rows.size() * sizeof(int64_t);
  if (isDense) {
    // A square matrix might get a layout that needs a Carry, so there is a spare column.
    held.matrix.columns = halo.receivedCount() + (halo.receivedCount() == allRows ? 1 : 0);
    packed = inspect(csrOf(held.matrix), {false, false, products}, team);
    bytes = packed->bytes;
    rows = std::vector<int64_t>();
    if (!refersToCsr(*packed))
      held = {held.matrix};
  }
}

Interval longestGap(std::span<const int64_t> rows, int64_t end) {
  constexpr int64_t kGrain = SparseLayout::kRowGrain;
  Interval longest;
  int64_t begin = 0;
  const auto endAt = [&](int64_t stop) {
    if (stop - begin > longest.length())
      longest = {begin, stop};
  };
  for (const int64_t row : rows) {
    endAt(row / kGrain * kGrain);
    begin = roundUp(row + 1, kGrain);
  }
  endAt(end);
  return longest;
}

template <class T> void Border<T>::add(const T *ghosts, T *y, int64_t begin, int64_t end, T *spare) const {
  if (begin >= interior.begin && end <= interior.end)
    return;
  if (packed) {
    Carry unused;
    packed->multiply(ghosts, spare, begin, end, unused);
    for (int64_t row = begin; row < end; ++row)
      y[row] += spare[row];
    return;
  }
  const Matrix<T> matrix = held.matrix;
  for (int64_t at = std::ranges::lower_bound(rows, begin) - rows.begin(); at < matrix.rows && rows[at] < end; ++at)
    y[rows[at]] = static_cast<T>(y[rows[at]] + sumOfProducts(matrix, ghosts, matrix.offsets[at], matrix.ends[at]));
}

template class Border<float>;
template class Border<double>;

} // namespace sdlc::rt::sparse
