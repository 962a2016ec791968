// Slices and triangles are both packed a window of consecutive rows at a time, and sort the rows inside each.

#pragma once

#include "runtime/sparse/storage.h"

#include <span>
#include <utility>

namespace sdlc::rt::sparse {

/// A row of more entries shares no slice with others.
constexpr int kLongRow = 256;

template <class T> struct Row {
  const int32_t *columns; ///< Ascending, unless they were renumbered.
  const T *values;
  int32_t length;
};

/// Reads windows of a matrix's rows, renumbered if there is an ordering.
template <class T> class WindowReader {
public:
  WindowReader(const Matrix<T> &matrix, const Ordering *ordering) : matrix(matrix), ordering(ordering) {}

  /// The result lasts until the next call. It has `count` rows, which are empty beyond the matrix.
  std::span<Row<T>> read(int64_t first, int64_t count) {
    rows.assign(count, {});
    count = std::min(count, matrix.rows - first);
    const int32_t *order = ordering != nullptr ? ordering->order.data<int32_t>() : nullptr;
    entries = 0;
    for (int64_t index = 0; index < count; ++index) {
      const int64_t row = order != nullptr ? order[first + index] : first + index;
      const int64_t start = matrix.offsets[row];
      rows[index] = {matrix.indices + start, matrix.values + start, static_cast<int32_t>(matrix.length(row))};
      entries += rows[index].length;
    }
    if (order != nullptr)
      renumber();
    return rows;
  }

  int64_t entries = 0; ///< In the latest window.

private:
  /// The rows lie all over memory, so each is requested well before its use.
  void renumber() {
    constexpr size_t kRowsAhead = 12;
    const int32_t *position = ordering->position.data<int32_t>();
    if (std::ssize(columns) < entries)
      columns.resize(entries);
    int32_t *next = columns.data();
    for (size_t index = 0; index < rows.size() + kRowsAhead; ++index) {
      if (index < rows.size() && rows[index].length > 0) {
        const Row<T> &ahead = rows[index];
        prefetch(ahead.columns, 0);
        prefetch(ahead.columns + ahead.length - 1, 0);
        prefetch(ahead.values, 0);
        prefetch(ahead.values + ahead.length / 2, 0);
        prefetch(ahead.values + ahead.length - 1, 0);
      }
      if (index >= kRowsAhead) {
        Row<T> &row = rows[index - kRowsAhead];
        next = std::copy_n(row.columns, row.length, next);
        row.columns = next - row.length;
      }
    }
    for (int32_t &column : std::span(columns.data(), entries))
      column = position[column];
  }

  const Matrix<T> &matrix;
  const Ordering *ordering;
  std::vector<Row<T>> rows;
  std::vector<int32_t> columns;
};

/// The row ranges on which threads pack a matrix. A renumbered one is taken to have rows of equal length.
template <class T> Parts windowParts(const Matrix<T> &matrix, const Ordering *ordering, int64_t unit, Team &team) {
  if (ordering == nullptr)
    return {team, matrix, unit};
  return {team, matrix.rows, unit, [&](int64_t row) { return row * (matrix.workBefore(matrix.rows) / matrix.rows); }};
}

/// Writes the row numbers of a window to `sorted`, by descending key and otherwise in order. No key exceeds kLongRow.
inline void sortRows(std::span<const uint8_t> numbers, const int32_t *keys, uint8_t *sorted) {
  int32_t highest = 0;
  for (const uint8_t number : numbers)
    highest = std::max(highest, keys[number]);
  std::array<int16_t, kLongRow + 2> starts;
  std::fill_n(starts.begin(), highest + 2, 0);
  for (const uint8_t number : numbers)
    ++starts[highest - keys[number] + 1];
  for (int32_t rank = 1; rank <= highest; ++rank)
    starts[rank] = static_cast<int16_t>(starts[rank] + starts[rank - 1]);
  for (const uint8_t number : numbers)
    sorted[starts[highest - keys[number]]++] = number;
}

/// Where a packed window lies.
struct Window {
  char *values;
  char *indices; ///< With the slices' headers.
  int64_t slices;
  int64_t workBefore; ///< While packing, the window's own work.
};

/// Hands out room for windows, so that their values form one stream and their indices another.
class WindowArena {
public:
  /// The sizes are estimates for all windows. Pages that stay unused cost nothing.
  WindowArena(int64_t valueBytes, int64_t indexBytes) : values{valueBytes}, indices{indexBytes} {}

  /// Bytes just beyond the values may be read and written.
  Window take(int64_t valueBytes, int64_t indexBytes) {
    if (chunks.empty() || valueBytes > values.left || indexBytes > indices.left) {
      const int64_t share = chunks.empty() ? 1 : 4;
      values.left = divideUp(std::max(valueBytes, values.estimate / share), kSlack) * kSlack;
      indices.left = std::max(indexBytes, indices.estimate / share);
      values.next = chunks.emplace_back(allocateStreams(values.left + kSlack + indices.left)).data<char>();
      indices.next = values.next + values.left + kSlack;
    }
    bytes += valueBytes + indexBytes;
    return {values.take(valueBytes), indices.take(indexBytes)};
  }

  std::vector<Memory> chunks;
  int64_t bytes = 0;

private:
  static constexpr int64_t kSlack = 64;
  struct Stream {
    char *take(int64_t size) {
      left -= size;
      return (next += size) - size;
    }
    int64_t estimate;
    char *next = nullptr;
    int64_t left = 0;
  };
  Stream values;
  Stream indices;
};

class WindowedLayout : public Layout {
public:
  WindowedLayout(int64_t rows, int64_t windowRows)
      : rows(rows), windowRows(windowRows), windows(divideUp(rows, windowRows) + 1) {}

  void split(int parts, int64_t *bounds) const final {
    splitRows(rows, windowRows, parts, bounds,
              [&](int64_t row) { return windows[divideUp(row, windowRows)].workBefore; });
  }

  /// Takes over what one thread packed. Any thread may call it.
  void adopt(WindowArena &arena, StorageSet used, int64_t partReach) {
    const std::scoped_lock lock(mutex);
    std::ranges::move(arena.chunks, std::back_inserter(chunks));
    bytes += arena.bytes;
    storage |= used;
    reach = std::max(reach, partReach);
  }

  /// To be called once every window is packed.
  void accumulateWork() {
    int64_t total = 0;
    for (Window &window : windows)
      total += std::exchange(window.workBefore, total);
  }

  const int64_t rows;
  const int64_t windowRows;
  std::vector<Window> windows; ///< With one more at the end.

private:
  std::mutex mutex;
  std::vector<Memory> chunks;
};

} // namespace sdlc::rt::sparse
