// Slices, triangles and blocks are all packed a window of consecutive rows at a time.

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
    if (order != nullptr || matrix.firstColumn != 0)
      renumber();
    return rows;
  }

  int64_t entries = 0; ///< In the latest window.

private:
  /// Reordered rows lie all over memory, so each is requested well before its use.
  void renumber() {
    constexpr size_t kRowsAhead = 12;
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
    const int32_t first = matrix.firstColumn;
    const int32_t *position = ordering != nullptr ? ordering->position.data<int32_t>() : nullptr;
    for (int32_t &column : std::span(columns.data(), entries))
      column = position != nullptr ? position[column - first] : column - first;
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

/// Hands out room for one thread's windows, so that their values form one stream and their indices another.
class WindowArena {
public:
  /// Bytes that may be read and written beyond a window's values, and read beyond its indices.
  static constexpr int64_t kSlack = 64;

  /// Starts in borrowed room, and allocates more if that runs out.
  WindowArena(char *room, int64_t valueBytes, int64_t indexBytes)
      : valueStep(valueBytes / 4), indexStep(indexBytes / 4) {
    moveTo(room, valueBytes, indexBytes);
  }

  static int64_t wholeLines(int64_t bytes) { return divideUp(bytes, 64) * 64; }
  static int64_t roomFor(int64_t valueBytes, int64_t indexBytes) {
    return wholeLines(valueBytes) + kSlack + wholeLines(indexBytes) + kSlack;
  }

  Window take(int64_t valueBytes, int64_t indexBytes) {
    if (valueBytes > valuesEnd - values || indexBytes > indicesEnd - indices) {
      const int64_t valueRoom = std::max(valueBytes, valueStep);
      const int64_t indexRoom = std::max(indexBytes, indexStep);
      moveTo(chunks.emplace_back(roomFor(valueRoom, indexRoom)).data<char>(), valueRoom, indexRoom);
    }
    bytes += valueBytes + indexBytes;
    return {std::exchange(values, values + valueBytes), std::exchange(indices, indices + indexBytes)};
  }

  std::vector<Memory> chunks;
  int64_t bytes = 0;

private:
  void moveTo(char *room, int64_t valueBytes, int64_t indexBytes) {
    values = room;
    valuesEnd = values + wholeLines(valueBytes);
    indices = valuesEnd + kSlack;
    indicesEnd = indices + indexBytes;
  }

  int64_t valueStep;
  int64_t indexStep;
  char *values;
  char *valuesEnd;
  char *indices;
  char *indicesEnd;
};

class WindowedLayout : public Layout {
public:
  WindowedLayout(int64_t rows, int64_t windowRows)
      : rows(rows), windowRows(windowRows), windows(divideUp(rows, windowRows) + 1) {}

  void split(int parts, int64_t *bounds) const final {
    // The first part repeats no rows, so it starts with that much credit.
    const auto workBefore = [&](int64_t row) { return windows[divideUp(row, windowRows)].workBefore; };
    const int64_t credit = workBefore(rows) / rows * repeatedRows;
    splitRows(rows, windowRows, parts, bounds,
              [&](int64_t row) { return std::max<int64_t>(workBefore(row) - credit, 0); });
  }

  /// Divides an estimate of the room for all windows among the threads. Pages that stay unused cost nothing.
  void reserve(int parts, int64_t valueBytes, int64_t indexBytes) {
    valueShare = valueBytes / parts;
    indexShare = indexBytes / parts;
    reserved = allocateStreams(parts * WindowArena::roomFor(valueShare, indexShare));
  }

  WindowArena arenaOf(int part) const {
    return {reserved.data<char>() + part * WindowArena::roomFor(valueShare, indexShare), valueShare, indexShare};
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
  int64_t valueShare = 0;
  int64_t indexShare = 0;
  Memory reserved;
  std::mutex mutex;
  std::vector<Memory> chunks;
};

} // namespace sdlc::rt::sparse
