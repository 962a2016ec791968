#include "runtime/formats/csr.h"

#include "runtime/core/error.h"
#include "runtime/formats/elements.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace sdlc::formats {
namespace {

int threadsFor(int64_t entries, const rt::Team &team) {
  return static_cast<int>(std::clamp<int64_t>(entries >> 17, 1, team.size()));
}

/// The first row of a thread's share, when the shares have about equally many entries.
int64_t firstRowOf(int thread, int threads, const int64_t *offsets, int64_t rows) {
  if (thread == threads)
    return rows;
  return std::lower_bound(offsets, offsets + rows, offsets[rows] / threads * thread) - offsets;
}

void checkIndices(const Storage &indices, int64_t extent, int64_t entries) {
  checkIndexCount(indices.size<int32_t>(), entries);
  checkLargestIndex(largestIndex(indices), extent);
}

void checkOffsets(const Storage &storage, int64_t major, int64_t entries) {
  checkOffsetCount(storage.size<int64_t>(), major);
  checkOffsetsAscend(storage);
  checkOffsetEnds(storage.data<int64_t>()[0], storage.data<int64_t>()[major], entries);
}

template <class T> T imageOf(T value, Symmetry symmetry, Dtype dtype) {
  if (symmetry == Symmetry::Skew) {
    if constexpr (std::is_integral_v<T>)
      if (!canHold<T>(-static_cast<long double>(value)))
        failToHold(dtype, fmt::format("-({})", +value));
    return static_cast<T>(-value);
  }
  if constexpr (!std::is_arithmetic_v<T>)
    if (symmetry == Symmetry::Hermitian)
      return std::conj(value);
  return value;
}

template <class T> void accumulate(T &sum, T value, Dtype dtype) {
  if constexpr (std::is_same_v<T, bool>) {
    sum = sum || value;
  } else if constexpr (std::is_integral_v<T>) {
    if (const T before = sum; __builtin_add_overflow(before, value, &sum))
      failToHold(dtype, fmt::format("{} + {} of a repeated entry", before, value));
  } else {
    sum += value;
  }
}

/// Sorts each row stably, and returns whether one repeats an index.
bool sortRows(const Compressed &arrays, Dtype dtype, int64_t begin, int64_t end) {
  const auto *offsets = arrays.offsets.data<int64_t>();
  bool repeats = false;
  std::vector<uint64_t> keys;
  Storage unsorted;
  for (int64_t row = begin; row < end; ++row) {
    const std::span indices(arrays.indices.data<int32_t>() + offsets[row], offsets[row + 1] - offsets[row]);
    if (std::ranges::adjacent_find(indices, std::greater_equal{}) == indices.end())
      continue;
    if (indices.size() > UINT32_MAX)
      rt::fail("row {} has {} entries, more than the limit of {}", row, indices.size(), UINT32_MAX);
    keys.resize(indices.size());
    for (size_t k = 0; k < keys.size(); ++k)
      keys[k] = static_cast<uint64_t>(indices[k]) << 32 | k;
    std::sort(keys.begin(), keys.end());
    unsorted.clear();
    withType(dtype, [&]<class T>(T) {
      T *values = arrays.values.data<T>() + offsets[row];
      std::memcpy(unsorted.extend(keys.size() * sizeof(T)), values, keys.size() * sizeof(T));
      for (size_t k = 0; k < keys.size(); ++k) {
        indices[k] = static_cast<int32_t>(keys[k] >> 32);
        values[k] = unsorted.data<T>()[keys[k] & UINT32_MAX];
      }
    });
    repeats = repeats || std::ranges::adjacent_find(indices) != indices.end();
  }
  return repeats;
}

void sumRepeats(const Compressed &arrays, Dtype dtype, int64_t rows) {
  auto *offsets = arrays.offsets.data<int64_t>();
  auto *indices = arrays.indices.data<int32_t>();
  withType(dtype, [&]<class T>(T) {
    T *values = arrays.values.data<T>();
    for (int64_t row = 0, k = 0, kept = 0; row < rows; offsets[++row] = kept) {
      for (; k < offsets[row + 1]; ++k) {
        if (kept > offsets[row] && indices[kept - 1] == indices[k]) {
          accumulate(values[kept - 1], values[k], dtype);
        } else {
          indices[kept] = indices[k];
          values[kept++] = values[k];
        }
      }
    }
  });
}

Array canonicalize(Dtype dtype, int64_t rows, int64_t columns, Compressed arrays, rt::Team &team) {
  const auto *offsets = arrays.offsets.data<int64_t>();
  const int threads = threadsFor(offsets[rows], team);
  std::atomic<bool> repeats = false;
  team.run(threads, [&](int thread) {
    if (sortRows(arrays, dtype, firstRowOf(thread, threads, offsets, rows),
                 firstRowOf(thread + 1, threads, offsets, rows)))
      repeats = true;
  });
  if (repeats)
    sumRepeats(arrays, dtype, rows);
  Array array = denseArray(dtype, {rows, columns}, std::move(arrays.values));
  array.offsets = static_cast<const int64_t *>(std::move(arrays.offsets).giveTo(array));
  array.indices = static_cast<const int32_t *>(std::move(arrays.indices).giveTo(array));
  return array;
}

/// Places triplets in their rows, and frees them as it goes. Every thread reads them all and keeps its own rows'.
void scatter(Triplets &triplets, Symmetry symmetry, Dtype dtype, Compressed &arrays, int64_t firstRow, int64_t rows,
             rt::Team &team) {
  auto *cursors = arrays.offsets.data<int64_t>();
  auto *indices = arrays.indices.data<int32_t>();
  const auto *rowOf = triplets.rows.data<int32_t>(), *columnOf = triplets.columns.data<int32_t>();
  const int64_t entries = triplets.rows.size<int32_t>();
  const int threads = std::min(threadsFor(entries, team), 8);
  std::vector<int64_t> bounds;
  for (int thread = 0; thread <= threads; ++thread)
    bounds.push_back(firstRow + firstRowOf(thread, threads, cursors, rows));

  constexpr int64_t kSlab = 1 << 18;
  for (int64_t begin = 0; begin < entries; begin += kSlab) {
    const int64_t end = std::min(entries, begin + kSlab);
    team.run(threads, [&](int thread) {
      withType(dtype, [&, low = bounds[thread], high = bounds[thread + 1]]<class T>(T) {
        const T *given = triplets.values.data<T>();
        T *values = arrays.values.data<T>();
        const auto isOwn = [&](int32_t row) {
          return static_cast<uint64_t>(row - low) < static_cast<uint64_t>(high - low);
        };
        // A batch is picked without branches, and its places are fetched together.
        constexpr int64_t kBatch = 256;
        std::array<int64_t, 2 * kBatch> picked, places; // 2k is entry k, and 2k + 1 its image.
        for (int64_t first = begin; first < end; first += kBatch) {
          size_t count = 0;
          for (int64_t k = first; k < std::min(end, first + kBatch); ++k) {
            picked[count] = 2 * k;
            count += isOwn(rowOf[k]);
            if (symmetry != Symmetry::General) {
              picked[count] = 2 * k + 1;
              count += isOwn(columnOf[k]) && rowOf[k] != columnOf[k];
            }
          }
          for (size_t n = 0; n < count; ++n) {
            places[n] = cursors[(picked[n] % 2 == 0 ? rowOf : columnOf)[picked[n] / 2] - firstRow]++;
            __builtin_prefetch(indices + places[n], 1);
            __builtin_prefetch(values + places[n], 1);
          }
          for (size_t n = 0; n < count; ++n) {
            const int64_t k = picked[n] / 2;
            const bool image = picked[n] % 2 != 0;
            indices[places[n]] = (image ? rowOf : columnOf)[k];
            values[places[n]] = imageOf(given[k], image ? symmetry : Symmetry::General, dtype);
          }
        }
      });
    });
    triplets.rows.discard(4 * begin, 4 * end);
    triplets.columns.discard(4 * begin, 4 * end);
    triplets.values.discard(bytesOf(dtype) * begin, bytesOf(dtype) * end);
  }
  // Each cursor has reached the start of the next row.
  std::copy_backward(cursors, cursors + rows, cursors + rows + 1);
  cursors[0] = 0;
}

} // namespace

void checkSparseShape(int64_t rows, int64_t columns) {
  if (std::min(rows, columns) < 0 || std::max(rows, columns) > kLargestExtent)
    rt::fail("its shape is {} x {}, but a sparse matrix has from 0 to {} rows and columns", rows, columns,
             kLargestExtent);
}

void checkRowsAreUsed(int64_t rows, int64_t entries) {
  if (rows > int64_t{1} << 27 && entries < rows >> 10)
    rt::fail(
        "its {} rows would take {} MiB, but hold only {} entries; correct its shape, or number the rows without gaps",
        rows, rows >> 17, entries);
}

void checkIndexCount(int64_t indices, int64_t entries) {
  if (indices != entries)
    rt::fail("it has {} indices but {} values", indices, entries);
}

int64_t largestIndex(const Storage &indices) {
  uint32_t largest = 0;
  for (const uint32_t index : std::span(indices.data<uint32_t>(), indices.size<uint32_t>()))
    largest = std::max(largest, index);
  return indices.size() == 0 ? int64_t{-1} : largest;
}

void checkLargestIndex(int64_t largest, int64_t extent) {
  if (largest >= extent)
    rt::fail("the index {} is outside the matrix, whose extent there is {}", static_cast<int32_t>(largest), extent);
}

void checkOffsetCount(int64_t offsets, int64_t major) {
  if (offsets != major + 1)
    rt::fail("its shape needs {} offsets (indptr), but it has {}", major + 1, offsets);
}

void checkOffsetsAscend(const Storage &storage) {
  const std::span offsets(storage.data<int64_t>(), storage.size<int64_t>());
  if (const auto drop = std::ranges::adjacent_find(offsets, std::greater{}); drop != offsets.end())
    rt::fail("its offsets (indptr) fall from {} to {}: they are damaged, or overflowed 32 bits; write the file again "
             "with 64-bit offsets",
             drop[0], drop[1]);
}

void checkOffsetEnds(int64_t first, int64_t last, int64_t entries) {
  if (first != 0 || last != entries)
    rt::fail("its offsets (indptr) run from {} to {}, but it has {} entries", first, last, entries);
}

void checkOneTriangle(const TriangleSigns &signs) {
  if (std::ranges::min(signs) == 1)
    rt::fail("it stores entries in both triangles, which mirroring would add up; store one triangle, or declare the "
             "matrix 'general'");
}

int64_t rowOfEntry(const Array &matrix, int64_t entry) {
  return std::upper_bound(matrix.offsets, matrix.offsets + matrix.shape[0], entry) - matrix.offsets - 1;
}

void mirror(Symmetry symmetry, Dtype dtype, const void *elements, void *images, int64_t count) {
  withType(dtype, [&]<class T>(T) {
    for (int64_t k = 0; k < count; ++k)
      static_cast<T *>(images)[k] = imageOf(static_cast<const T *>(elements)[k], symmetry, dtype);
  });
}

Array fromTriplets(Dtype dtype, int64_t rows, int64_t columns, Triplets triplets, Symmetry symmetry, rt::Team &team) {
  checkSparseShape(rows, columns);
  const int64_t entries = triplets.values.size() / bytesOf(dtype);
  checkIndices(triplets.rows, rows, entries);
  checkIndices(triplets.columns, columns, entries);
  checkRowsAreUsed(rows, entries);
  const auto [array, signs] = assembleRows(dtype, 0, rows, columns, std::move(triplets), symmetry, team);
  checkOneTriangle(signs);
  return array;
}

Assembly assembleRows(Dtype dtype, int64_t firstRow, int64_t rows, int64_t columns, Triplets triplets,
                      Symmetry symmetry, rt::Team &team) {
  const int64_t entries = triplets.rows.size<int32_t>();
  const auto *rowOf = triplets.rows.data<int32_t>(), *columnOf = triplets.columns.data<int32_t>();
  Compressed arrays{Storage(8 * (rows + 1))};
  auto *offsets = arrays.offsets.data<int64_t>();
  std::fill_n(offsets, rows + 1, 0);
  const auto count = [=](int64_t row) {
    if (static_cast<uint64_t>(row - firstRow) < static_cast<uint64_t>(rows))
      ++offsets[row - firstRow + 1];
  };
  bool above = false, below = false;
  for (int64_t k = 0; k < entries; ++k) {
    count(rowOf[k]);
    if (symmetry != Symmetry::General && rowOf[k] != columnOf[k]) {
      count(columnOf[k]);
      (rowOf[k] < columnOf[k] ? above : below) = true;
    }
  }
  std::partial_sum(offsets, offsets + rows + 1, offsets);

  const int64_t placed = offsets[rows];
  if (placed == entries && !above && !below && std::is_sorted(rowOf, rowOf + entries)) {
    arrays.indices = std::move(triplets.columns);
    arrays.values = std::move(triplets.values);
  } else {
    arrays.indices = Storage(4 * placed);
    arrays.values = Storage(bytesOf(dtype) * placed);
    scatter(triplets, symmetry, dtype, arrays, firstRow, rows, team);
  }
  const Array array = canonicalize(dtype, rows, columns, std::move(arrays), team);
  return {array, {above, below, array.size() < placed}};
}

Storage expandOffsets(const Storage &offsets, int64_t major, int64_t entries) {
  checkOffsets(offsets, major, entries);
  Storage expanded(4 * entries);
  const auto *starts = offsets.data<int64_t>();
  for (int32_t line = 0; line < major; ++line)
    std::fill(expanded.data<int32_t>() + starts[line], expanded.data<int32_t>() + starts[line + 1], line);
  return expanded;
}

Array fromCsr(Dtype dtype, int64_t rows, int64_t columns, Compressed arrays, rt::Team &team) {
  checkSparseShape(rows, columns);
  const int64_t entries = arrays.values.size() / bytesOf(dtype);
  checkOffsets(arrays.offsets, rows, entries);
  checkIndices(arrays.indices, columns, entries);
  return canonicalize(dtype, rows, columns, std::move(arrays), team);
}

Array fromCsc(Dtype dtype, int64_t rows, int64_t columns, Compressed arrays, rt::Team &team) {
  checkSparseShape(rows, columns);
  Storage columnOf = expandOffsets(arrays.offsets, columns, arrays.values.size() / bytesOf(dtype));
  arrays.offsets = {};
  return fromTriplets(dtype, rows, columns, {std::move(arrays.indices), std::move(columnOf), std::move(arrays.values)},
                      Symmetry::General, team);
}

} // namespace sdlc::formats
