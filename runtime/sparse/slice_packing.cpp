#include "runtime/sparse/numbering.h"
#include "runtime/sparse/slices.h"
#include "runtime/sparse/survey.h"

namespace sdlc::rt::sparse {
namespace {

/// The cost of one step of each kind, and of a slice beyond its steps, in half cycles.
struct Costs {
  int64_t step(SliceKind kind) const { return steps[static_cast<int>(kind)]; }
  std::array<int64_t, 6> steps;
  int64_t diagonalSlice = 6;
  int64_t indexedSlice = 22;
};
/// In cache the loads bound a product, and in memory the bytes do.
constexpr Costs kCacheCosts{{7, 12, 15, 21, 27, 12}};
constexpr Costs kMemoryCosts{{11, 13, 23, 33, 43, 13}};

constexpr int widthOf(SliceKind kind) {
  return kind == SliceKind::Diagonal || kind == SliceKind::Long ? 1 : static_cast<int>(kind);
}

/// Whether a row's columns are those of another plus one.
template <class T> bool follows(const Row<T> &row, const Row<T> &before) {
  return std::equal(row.columns, row.columns + row.length, before.columns, before.columns + before.length,
                    [](int32_t column, int32_t earlier) { return column - earlier == 1; });
}

/// Packs one thread's windows: it plans the slices of each, takes room for them, and fills it.
template <class T, class Stored> class SlicePacker {
public:
  SlicePacker(const Matrix<T> &matrix, const Ordering *ordering, WindowArena arena)
      : matrix(matrix), reader(matrix, ordering), ascending(ordering == nullptr),
        costs(matrix.entries() < kStreamedEntries ? kCacheCosts : kMemoryCosts), arena(std::move(arena)) {}

  void pack(SliceLayout<T, Stored> &layout, int64_t begin, int64_t end) {
    for (first = begin; first < end; first += kSliceWindow) {
      rows = reader.read(first, kSliceWindow);
      rowCount = static_cast<int>(std::min<int64_t>(kSliceWindow, end - first));
      plan();
      layout.windows[first / kSliceWindow] = fill();
    }
    layout.adopt(arena, used, reach);
  }

private:
  struct Slice {
    SliceHeader header;
    int rowCount;
    size_t firstColumn; ///< For a diagonal slice, its place in `diagonalColumns`.
    size_t firstStep;   ///< Likewise in `stepOfEntry`.
  };

  void plan() {
    slices.clear();
    diagonalColumns.clear();
    knownSteps = 0;
    measureRows();
    const auto [kind, costPerEntry] = chooseRuns();

    std::array<uint8_t, kSliceWindow> others;
    size_t otherCount = 0;
    for (int group = 0; group < rowCount; group += kSliceRows) {
      if (planDiagonal(group, costPerEntry))
        continue;
      for (int number = group; number < std::min(group + kSliceRows, rowCount); ++number) {
        const Row<T> &row = rows[number];
        if (row.length > kLongRow) {
          planLong(number);
          continue;
        }
        steps[number] =
            kind == SliceKind::Single ? row.length : countRuns(std::span(row.columns, row.length), widthOf(kind));
        others[otherCount++] = static_cast<uint8_t>(number);
      }
    }

    std::array<uint8_t, kSliceWindow> sorted;
    sortRows({others.data(), otherCount}, steps.data(), sorted.data());
    for (std::span<const uint8_t> left(sorted.data(), otherCount); !left.empty();) {
      // A row that stands out would make seven lanes of padding for as long as it outlasts the others.
      const int32_t rival = left.size() > 2 ? steps[left[2]] : 0;
      const size_t taken = steps[left[0]] > rival + rival / 2 + 8 ? 0 : std::min<size_t>(kSliceRows, left.size());
      if (taken == 0)
        planLong(left[0]);
      else
        planIndexed(kind, left.first(taken), steps[left[0]]);
      left = left.subspan(std::max<size_t>(taken, 1));
    }
  }

  /// Finds the extreme columns of each row and of the window.
  void measureRows() {
    lowestColumn = std::numeric_limits<int32_t>::max();
    highestColumn = 0;
    for (int number = 0; number < rowCount; ++number) {
      const Row<T> &row = rows[number];
      int32_t low = std::numeric_limits<int32_t>::max();
      int32_t high = 0;
      if (ascending && row.length > 0) {
        low = row.columns[0];
        high = row.columns[row.length - 1];
      } else {
        for (const int32_t column : std::span(row.columns, row.length)) {
          low = std::min(low, column);
          high = std::max(high, column);
        }
      }
      lowestColumn = std::min(lowestColumn, lowest[number] = low);
      highestColumn = std::max(highestColumn, highest[number] = high);
    }
    // Any row may be asked for alone, and a run or a diagonal reads a little beyond its entries.
    if (reader.entries > 0)
      reach = std::max(
          {reach, first + kSliceWindow - lowestColumn + kSliceRows, highestColumn - first + int64_t{kSliceRows}});
  }

  /// The cheapest kind of indexed slice for a sample of the window's rows, and its cost per entry.
  std::pair<SliceKind, double> chooseRuns() const {
    constexpr int kStride = 23;
    std::pair best{SliceKind::Single, static_cast<double>(costs.step(SliceKind::Single)) / kSliceRows};
    if (!ascending)
      return best;
    for (const SliceKind kind : {SliceKind::Pair, SliceKind::Triple, SliceKind::Quad}) {
      int64_t runs = 1;
      int64_t entries = 1;
      for (int number = 0; number < rowCount; number += kStride) {
        if (rows[number].length <= kLongRow) {
          runs += countRuns(std::span(rows[number].columns, rows[number].length), widthOf(kind)) + 1;
          entries += rows[number].length + 1;
        }
      }
      const double cost = static_cast<double>(runs * costs.step(kind)) / static_cast<double>(entries * kSliceRows);
      if (cost < best.second)
        best = {kind, cost};
    }
    return best;
  }

  /// A quick sign of shared diagonals: several rows start or end one column after the row before.
  bool endsAlign(int group) const {
    int aligned = 0;
    for (int number = group + 1; number < std::min(group + kSliceRows, rowCount); ++number)
      aligned += (lowest[number] - lowest[number - 1] == 1) + (highest[number] - highest[number - 1] == 1);
    return aligned >= 4;
  }

  /// Plans the eight rows from `group` as a diagonal slice, if that is cheaper than indexing them.
  bool planDiagonal(int group, double costPerEntry) {
    if (!endsAlign(group))
      return false;
    int64_t entries = 0;
    for (const Row<T> &row : rows.subspan(group, kSliceRows)) {
      if (row.length > kLongRow)
        return false;
      entries += row.length;
    }
    const double budget =
        static_cast<double>(entries) * costPerEntry + static_cast<double>(costs.indexedSlice - costs.diagonalSlice);
    const int mostSteps =
        std::min(kLongRow, static_cast<int>(budget / static_cast<double>(costs.step(SliceKind::Diagonal))));

    if (stepOfEntry.size() < knownSteps + entries)
      stepOfEntry.resize(2 * (knownSteps + entries));
    uint8_t *step = stepOfEntry.data() + knownSteps;
    diagonals.clear();
    for (int lane = 0; lane < kSliceRows; ++lane) {
      const Row<T> &row = rows[group + lane];
      if (lane > 0 && follows(row, rows[group + lane - 1])) {
        std::copy_n(step - row.length, row.length, step);
        step += row.length;
        continue;
      }
      for (const int32_t column : std::span(row.columns, row.length))
        *step++ = static_cast<uint8_t>(diagonals.numberOf(column - lane));
      if (diagonals.size() > mostSteps)
        return false;
    }
    for (int number = 0; number < diagonals.size(); ++number)
      if (diagonals.key(number) < 0 || diagonals.key(number) + kSliceRows > matrix.columns)
        return false;

    slices.push_back({{SliceKind::Diagonal, true, diagonals.size(), 0, {static_cast<uint8_t>(group)}},
                      kSliceRows,
                      diagonalColumns.size(),
                      knownSteps});
    for (int number = 0; number < diagonals.size(); ++number)
      diagonalColumns.push_back(static_cast<int32_t>(diagonals.key(number)));
    knownSteps += entries;
    return true;
  }

  void planLong(int number) {
    const auto row = static_cast<uint8_t>(number);
    planIndexed(SliceKind::Long, {&row, 1}, static_cast<int32_t>(divideUp(rows[number].length, kSliceRows)));
  }

  void planIndexed(SliceKind kind, std::span<const uint8_t> numbers, int32_t stepCount) {
    Slice slice{{kind, false, stepCount}, static_cast<int>(numbers.size())};
    int32_t low = std::numeric_limits<int32_t>::max();
    int32_t high = 0;
    int32_t longest = 0;
    for (size_t lane = 0; lane < kSliceRows; ++lane) {
      const uint8_t number = slice.header.rows[lane] = numbers[lane < numbers.size() ? lane : 0];
      low = std::min(low, lowest[number]);
      high = std::max(high, highest[number]);
      longest = std::max(longest, rows[number].length);
    }
    if (widthOf(kind) > 1 && high + int64_t{4} > matrix.columns) {
      slice.header.kind = SliceKind::Single;
      slice.header.steps = longest;
    }
    slice.header.base = std::min(low, high);
    slice.header.wide = high - slice.header.base > std::numeric_limits<uint16_t>::max();
    slices.push_back(slice);
  }

  static int64_t valueCount(const SliceHeader &header) {
    return int64_t{header.steps} * kSliceRows * widthOf(header.kind);
  }
  static int64_t indexBytes(const SliceHeader &header) {
    return int64_t{header.steps} * (header.kind == SliceKind::Diagonal ? 1 : kSliceRows) * (header.wide ? 4 : 2);
  }

  Window fill() {
    int64_t allValues = 0;
    int64_t allIndexBytes = 0;
    int64_t work = 0;
    for (const Slice &slice : slices) {
      const SliceHeader &header = slice.header;
      allValues += valueCount(header);
      allIndexBytes += sizeof header + indexBytes(header);
      work += header.steps * costs.step(header.kind) +
              (header.kind == SliceKind::Diagonal ? costs.diagonalSlice : costs.indexedSlice);
    }
    Window window = arena.take(allValues * sizeof(Stored), allIndexBytes);
    window.slices = std::ssize(slices);
    window.workBefore = work + kVectorWork * rowCount;

    auto *values = reinterpret_cast<Stored *>(window.values);
    char *indices = window.indices;
    std::fill_n(values, allValues + 1, kPadding<Stored>);
    for (const Slice &slice : slices) {
      const SliceHeader &header = slice.header;
      write(indices, header);
      indices += sizeof header;
      insert(used, static_cast<Storage>(static_cast<int>(Storage::DiagonalSlice) + static_cast<int>(header.kind)));
      if (header.kind == SliceKind::Diagonal) {
        fillDiagonal(slice, reinterpret_cast<int32_t *>(indices), values);
      } else if (header.wide) {
        insert(used, Storage::WideIndices);
        fillIndexed(slice, reinterpret_cast<uint32_t *>(indices), values);
      } else {
        fillIndexed(slice, reinterpret_cast<uint16_t *>(indices), values);
      }
      values += valueCount(header);
      indices += indexBytes(header);
    }
    return window;
  }

  static Stored stored(T value) { return static_cast<Stored>(notPadding(value)); }

  void fillDiagonal(const Slice &slice, int32_t *columns, Stored *values) const {
    std::copy_n(diagonalColumns.begin() + slice.firstColumn, slice.header.steps, columns);
    const uint8_t *step = stepOfEntry.data() + slice.firstStep;
    for (int lane = 0; lane < kSliceRows; ++lane) {
      const Row<T> &row = rows[slice.header.rows[0] + lane];
      for (const T value : std::span(row.values, row.length))
        values[*step++ * kSliceRows + lane] = stored(value);
    }
  }

  template <class Index> void fillIndexed(const Slice &slice, Index *indices, Stored *values) const {
    const SliceHeader &header = slice.header;
    const int width = widthOf(header.kind);
    const int64_t stride = header.kind == SliceKind::Long ? 1 : kSliceRows;
    const int32_t base = header.base;
    std::fill_n(indices, int64_t{header.steps} * kSliceRows, 0);
    for (int lane = 0; lane < slice.rowCount; ++lane) {
      const Row<T> row = rows[header.rows[lane]];
      if (width == 1) {
        for (int64_t entry = 0; entry < row.length; ++entry) {
          indices[entry * stride + lane] = static_cast<Index>(row.columns[entry] - base);
          values[entry * stride + lane] = stored(row.values[entry]);
        }
        continue;
      }
      int64_t place = lane - kSliceRows;
      int64_t start = -width;
      for (int32_t entry = 0; entry < row.length; ++entry) {
        const int64_t column = row.columns[entry];
        const bool starts = column >= start + width;
        place += starts ? kSliceRows : 0;
        start = starts ? column : start;
        indices[place] = static_cast<Index>(start - base);
        values[place * width + (column - start)] = stored(row.values[entry]);
      }
    }
  }

  /// What the vector updates that are fused with a product cost for each row.
  static constexpr int64_t kVectorWork = 3;

  const Matrix<T> &matrix;
  WindowReader<T> reader;
  const bool ascending;
  const Costs &costs;
  WindowArena arena;
  StorageSet used;
  int64_t reach = 0;

  // The current window.
  int64_t first = 0;
  std::span<Row<T>> rows;
  int rowCount = 0;
  std::array<int32_t, kSliceWindow> lowest;
  std::array<int32_t, kSliceWindow> highest;
  std::array<int32_t, kSliceWindow> steps;
  int32_t lowestColumn = 0;
  int32_t highestColumn = 0;
  std::vector<Slice> slices;
  Numbering diagonals;
  std::vector<int32_t> diagonalColumns;
  std::vector<uint8_t> stepOfEntry;
  size_t knownSteps = 0;
};

template <class T, class Stored>
std::unique_ptr<Layout> packAs(const Matrix<T> &matrix, const Ordering *ordering, Team &team) {
  auto layout = std::make_unique<SliceLayout<T, Stored>>(matrix.rows);
  const Parts parts = windowParts(matrix, ordering, kSliceWindow, team);
  layout->reserve(parts.size(), (matrix.entries() * 11 / 8 + 256) * sizeof(Stored),
                  matrix.entries() * (matrix.columns > 1 << 16 ? 9 : 5) / 2 + matrix.rows * 3);
  parts.run([&](int part, int64_t begin, int64_t end) {
    SlicePacker<T, Stored>(matrix, ordering, layout->arenaOf(part)).pack(*layout, begin, end);
  });
  layout->accumulateWork();
  if (sizeof(Stored) < sizeof(T))
    insert(layout->storage, Storage::NarrowValues);
  return layout;
}

} // namespace

template <class T> std::unique_ptr<Layout> packSlices(const Matrix<T> &matrix, const Ordering *ordering, Team &team) {
  return canNarrow(matrix, team) ? packAs<T, float>(matrix, ordering, team) : packAs<T, T>(matrix, ordering, team);
}

template std::unique_ptr<Layout> packSlices(const Matrix<float> &, const Ordering *, Team &);
template std::unique_ptr<Layout> packSlices(const Matrix<double> &, const Ordering *, Team &);

} // namespace sdlc::rt::sparse
