#include "runtime/distributed/sparse/column_cut.h"

#include "runtime/core/error.h"

#include <limits>
#include <numeric>

namespace sdlc::rt::sparse {

template <class T>
ColumnCut<T>::ColumnCut(const Matrix<T> &matrix, Interval own, Team &team)
    : whole(matrix), local(matrix), bounds(allocate<int64_t>(2 * matrix.rows + 1)) {
  auto *starts = bounds.data<int64_t>();
  int64_t *ends = starts + matrix.rows + 1;
  std::atomic<int64_t> entries = 0;
  Parts(team, matrix, 1).run([&](int, int64_t begin, int64_t end) {
    int64_t count = 0;
    for (int64_t row = begin; row < end; ++row) {
      const int32_t *first = matrix.indices + matrix.offsets[row];
      const int32_t *last = matrix.indices + matrix.ends[row];
      if (first != last && (*first < own.begin || last[-1] >= own.end)) {
        const std::span columns(first, last);
        first += std::ranges::count_if(columns, [&](int64_t column) { return column < own.begin; });
        last -= std::ranges::count_if(columns, [&](int64_t column) { return column >= own.end; });
      }
      starts[row] = first - matrix.indices;
      ends[row] = last - matrix.indices;
      count += last - first;
    }
    entries += count;
  });
  starts[matrix.rows] = matrix.offsets[matrix.rows];
  local.columns = own.length();
  local.offsets = starts;
  local.ends = ends;
  local.skipped = starts[matrix.rows] - starts[0] - entries;
  local.firstColumn = static_cast<int32_t>(own.length() > 0 ? own.begin : 0);
}

template <class T> HeldMatrix<T> transposeRemote(const ColumnCut<T> &cut, const Split &rows, const Split &columns) {
  struct Entry {
    int32_t row, column;
    T value;
  };
  if (rows.extent > std::numeric_limits<int32_t>::max())
    throw SharedError(cannotTranspose(rows.extent));
  const std::vector<Parcel> parcels = [&] {
    Outbox<Entry> outbox(columns);
    for (int64_t row = 0; row < cut.whole.rows; ++row)
      cut.forRemote(row, [&](int32_t column, T value) {
        outbox.toOwnerOf(column).push_back({static_cast<int32_t>(rows.origin + row), column, value});
      });
    return outbox.deliver();
  }();

  int64_t entries = 0;
  for (const Parcel &parcel : parcels)
    entries += std::ssize(itemsOf<Entry>(parcel));
  HeldMatrix<T> held = allocateMatrix<T>(columns.length, rows.extent, entries);
  auto *offsets = held.offsets.template data<int64_t>();
  std::fill_n(offsets, columns.length + 1, 0);
  for (const Parcel &parcel : parcels)
    for (const Entry &entry : itemsOf<Entry>(parcel))
      ++offsets[entry.column - columns.origin];
  std::partial_sum(offsets, offsets + columns.length + 1, offsets);
  // Entries arrive in the order of their rows.
  for (const Parcel &parcel : parcels | std::views::reverse) {
    for (const Entry &entry : itemsOf<Entry>(parcel) | std::views::reverse) {
      const int64_t place = --offsets[entry.column - columns.origin];
      held.indices.template data<int32_t>()[place] = entry.row;
      held.values.template data<T>()[place] = entry.value;
    }
  }
  return held;
}

template class ColumnCut<float>;
template class ColumnCut<double>;
template HeldMatrix<float> transposeRemote(const ColumnCut<float> &, const Split &, const Split &);
template HeldMatrix<double> transposeRemote(const ColumnCut<double> &, const Split &, const Split &);

} // namespace sdlc::rt::sparse
