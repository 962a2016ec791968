#include "runtime/sparse/csr.h"

#include "runtime/core/error.h"
#include "runtime/sparse/storage.h"

#include <limits>
#include <utility>

namespace sdlc::rt::sparse {
namespace {

template <class T> class RowLayout final : public Layout {
public:
  RowLayout(HeldMatrix<T> held, bool scattered) : held(std::move(held)), scattered(scattered) {}

  void multiply(const void *x, void *y, int64_t begin, int64_t end, Carry &) const override {
    (scattered ? multiplyScattered : multiplyLocal)(held.matrix, static_cast<const T *>(x), static_cast<T *>(y), begin,
                                                    end);
  }

  void split(int parts, int64_t *bounds) const override {
    splitRows(held.matrix.rows, kRowAlignment, parts, bounds, [&](int64_t row) { return held.matrix.workBefore(row); });
  }

private:
  static void multiplyLocal(const Matrix<T> matrix, const T *x, T *y, int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row)
      y[row] = static_cast<T>(sumOfProducts(matrix, x, matrix.offsets[row], matrix.ends[row]));
  }

  /// Requests each operand well ahead, so that they keep arriving while the end of a row is mispredicted.
  static void multiplyScattered(const Matrix<T> matrix, const T *x, T *y, int64_t begin, int64_t end) {
    constexpr int64_t kEntriesAhead = 32;
    const int64_t lastEntry = matrix.offsets[matrix.rows] - 1;
    for (int64_t row = begin; row < end; ++row) {
      int64_t entry = matrix.offsets[row];
      const int64_t stop = matrix.ends[row];
      const int64_t ahead = stop + kEntriesAhead <= lastEntry ? kEntriesAhead : 0;
      prefetch(matrix.values + entry);
      prefetch(matrix.indices + entry);
      double sum = 0;
#pragma GCC unroll 1
      for (; entry < stop; ++entry) {
        __builtin_prefetch(x + matrix.column(entry + ahead), 0, 2);
        sum += double{matrix.values[entry]} * x[matrix.column(entry)];
      }
      y[row] = static_cast<T>(sum);
    }
  }

  HeldMatrix<T> held;
  bool scattered;
};

} // namespace

std::string cannotTranspose(int64_t rows) {
  return fmt::format("cannot transpose a sparse matrix of {} rows: the limit is {}; split it into blocks of rows", rows,
                     std::numeric_limits<int32_t>::max());
}

/// A counting sort. Each part counts its entries per column, so there are only as many as the entries pay for.
template <class T> HeldMatrix<T> transpose(const Matrix<T> &matrix, Team &team) {
  if (matrix.rows > std::numeric_limits<int32_t>::max())
    throw Error(cannotTranspose(matrix.rows));
  const int64_t columns = matrix.columns;
  const int64_t entries = matrix.entries();
  const auto parts = static_cast<int>(std::clamp<int64_t>(entries / (2 * columns + 4096), 1, team.size()));
  std::vector<int64_t> bounds(parts + 1);
  splitRows(matrix.rows, 1, parts, bounds.data(), [&](int64_t row) { return matrix.workBefore(row); });

  const Memory cursorMemory = allocate<int64_t>(parts * columns);
  auto *cursors = cursorMemory.data<int64_t>();
  team.run(parts, [&](int part) {
    int64_t *counts = cursors + part * columns;
    std::fill_n(counts, columns, 0);
    const auto count = [&](int64_t entry, int64_t stop) {
      for (; entry < stop; ++entry)
        ++counts[matrix.column(entry)];
    };
    if (matrix.skipped == 0)
      return count(matrix.offsets[bounds[part]], matrix.offsets[bounds[part + 1]]);
    for (int64_t row = bounds[part]; row < bounds[part + 1]; ++row)
      count(matrix.offsets[row], matrix.ends[row]);
  });

  HeldMatrix<T> held = allocateMatrix<T>(columns, matrix.rows, entries);
  auto *offsets = held.offsets.template data<int64_t>();
  auto *indices = held.indices.template data<int32_t>();
  auto *values = held.values.template data<T>();
  int64_t total = 0;
  for (int64_t column = 0; column < columns; ++column) {
    offsets[column] = total;
    for (int part = 0; part < parts; ++part)
      total += std::exchange(cursors[part * columns + column], total);
  }
  offsets[columns] = total;

  team.run(parts, [&](int part) {
    constexpr int64_t kAhead = 24;
    int64_t *next = cursors + part * columns;
    // With many columns each entry misses the cache three times. Skipped entries have no cursors to look ahead to.
    const int64_t lastEarly = matrix.skipped == 0 && columns > 2048 ? matrix.offsets[bounds[part + 1]] - 2 * kAhead : 0;
    for (int64_t row = bounds[part]; row < bounds[part + 1]; ++row) {
      for (int64_t entry = matrix.offsets[row], stop = matrix.ends[row]; entry < stop; ++entry) {
        if (entry < lastEarly) {
          __builtin_prefetch(next + matrix.column(entry + 2 * kAhead), 1);
          const int64_t later = next[matrix.column(entry + kAhead)];
          __builtin_prefetch(indices + later, 1);
          __builtin_prefetch(values + later, 1);
        }
        const int64_t place = next[matrix.column(entry)]++;
        indices[place] = static_cast<int32_t>(row);
        values[place] = matrix.values[entry];
      }
    }
  });
  return held;
}

template <class T> std::unique_ptr<Layout> keepRows(HeldMatrix<T> held, int64_t reach, bool scattered) {
  const Matrix<T> matrix = held.matrix;
  auto layout = std::make_unique<RowLayout<T>>(std::move(held), scattered);
  insert(layout->storage, scattered ? Storage::ScatteredRows : Storage::Rows);
  layout->reach = reach;
  layout->bytes = matrix.entries() * (sizeof(T) + sizeof(int32_t)) + matrix.rows * sizeof(int64_t);
  return layout;
}

template HeldMatrix<float> transpose(const Matrix<float> &, Team &);
template HeldMatrix<double> transpose(const Matrix<double> &, Team &);
template std::unique_ptr<Layout> keepRows(HeldMatrix<float>, int64_t, bool);
template std::unique_ptr<Layout> keepRows(HeldMatrix<double>, int64_t, bool);

} // namespace sdlc::rt::sparse
