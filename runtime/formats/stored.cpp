#include "runtime/formats/stored.h"

#include "runtime/formats/elements.h"
#include "runtime/formats/labels.h"

namespace sdlc::formats {
namespace {

Array readMatrix(const StoredMatrix &matrix, rt::Team &team) {
  using enum StoredMatrix::Format;
  const StoredArray data = matrix.member("data", matrix.dtype);
  const auto assemble = [&](Triplets triplets) {
    return fromTriplets(matrix.dtype, matrix.rows, matrix.columns, std::move(triplets), Symmetry::General, team);
  };
  if (matrix.format == Dia) {
    matrix.checkDiagonals(data);
    return assemble(matrix.readDiagonals(data, Box::whole(data.shape)));
  }
  const auto readVector = [&](const StoredArray &array) { return array.readRange(0, array.size()); };
  const int64_t blockRows = matrix.format == Bsr ? matrix.countBlockRows(data) : 0;
  Compressed arrays;
  Triplets triplets;
  const int threads = std::min(team.size(), matrix.allowsThreads ? 2 : 1);
  team.run(threads, [&](int thread) {
    if (thread == 0)
      arrays.values = matrix.format == Bsr ? data.readAll() : readVector(data);
    if (thread == threads - 1 && matrix.format == Coo) {
      triplets = matrix.readCoordinates(data.size(), 0, data.size());
    } else if (thread == threads - 1) {
      arrays.offsets = readVector(matrix.member("indptr", Dtype::Int64));
      arrays.indices = readVector(matrix.member("indices", Dtype::Int32));
    }
  });
  if (matrix.format == Coo) {
    triplets.values = std::move(arrays.values);
    return assemble(std::move(triplets));
  }
  if (matrix.format == Bsr) {
    checkOffsetCount(arrays.offsets.size<int64_t>(), blockRows);
    checkRowsAreUsed(matrix.rows, data.size());
    return matrix.expandBlocks(std::move(arrays), data, team);
  }
  return (matrix.format == Csr ? fromCsr : fromCsc)(matrix.dtype, matrix.rows, matrix.columns, std::move(arrays), team);
}

} // namespace

Storage StoredArray::readRange(int64_t begin, int64_t end) const {
  const auto axis = std::ranges::find(shape, size());
  if (axis == shape.end() && !shape.empty())
    rt::fail("it has an array of shape {} where a vector belongs", fmt::join(shape, " x "));
  if (begin == end && size() > 0)
    return {};
  return shape.empty() ? readAll() : read(Box::whole(shape).along(axis - shape.begin(), begin, end));
}

Triplets StoredMatrix::readCoordinates(int64_t entries, int64_t begin, int64_t end) const {
  if (coordinateAxes == 0) {
    const StoredArray row = member("row", Dtype::Int32), column = member("col", Dtype::Int32);
    checkIndexCount(row.size(), entries);
    checkIndexCount(column.size(), entries);
    return {row.readRange(begin, end), column.readRange(begin, end)};
  }
  const StoredArray coordinates = member("coords", Dtype::Int32);
  checkIndexCount(coordinates.size() / coordinateAxes, entries);
  if (coordinates.shape != std::vector<int64_t>{coordinateAxes, entries})
    rt::fail("its coordinates have the shape {}, not one row for each axis", fmt::join(coordinates.shape, " x "));
  const Storage both = coordinates.read(Box::whole(coordinates.shape).along(1, begin, end));
  const int64_t count = end - begin;
  Triplets triplets{Storage(4 * count), Storage(4 * count)};
  for (int64_t k = 0; k < count; ++k) {
    triplets.rows.data<int32_t>()[k] = coordinateAxes == 1 ? 0 : both.data<int32_t>()[k];
    triplets.columns.data<int32_t>()[k] = both.data<int32_t>()[(coordinateAxes - 1) * count + k];
  }
  return triplets;
}

void StoredMatrix::checkDiagonals(const StoredArray &data) const {
  if (const int64_t diagonals = member("offsets", Dtype::Int32).size();
      data.shape.size() != 2 || data.shape[0] != diagonals)
    rt::fail("it has {} diagonals, but data of shape {}", diagonals, fmt::join(data.shape, " x "));
}

// data(d, j) is the entry (j - offsets(d), j). Zeros are padding.
Triplets StoredMatrix::readDiagonals(const StoredArray &data, const Box &box) const {
  const Storage offsets = member("offsets", Dtype::Int32).readAll(), elements = data.read(box);
  const int64_t first = box.origin[1], width = box.shape[1];
  Triplets triplets;
  withType(dtype, [&]<class T>(T) {
    for (int64_t diagonal = 0; diagonal < box.shape[0]; ++diagonal) {
      const int64_t offset = offsets.data<int32_t>()[diagonal];
      const int64_t end = std::min({first + width, columns, rows + offset});
      for (int64_t column = std::max(offset, first); column < end; ++column) {
        if (const T value = elements.data<T>()[diagonal * width + column - first]; value != T{}) {
          triplets.rows.push(static_cast<int32_t>(column - offset));
          triplets.columns.push(static_cast<int32_t>(column));
          triplets.values.push(value);
        }
      }
    }
  });
  return triplets;
}

// The data's axes are the blocks, then a block's rows and columns.
int64_t StoredMatrix::countBlockRows(const StoredArray &data) const {
  const std::vector<int64_t> &shape = data.shape;
  if (shape.size() != 3 || shape[0] != member("indices", Dtype::Int32).size() || shape[1] == 0 || shape[2] == 0 ||
      rows % shape[1] != 0 || columns % shape[2] != 0)
    rt::fail("its blocks of shape {} do not fit a {} x {} matrix", fmt::join(shape, " x "), rows, columns);
  return rows / shape[1];
}

Array StoredMatrix::expandBlocks(Compressed blocks, const StoredArray &data, rt::Team &team) const {
  const int64_t height = data.shape[1], width = data.shape[2];
  const int64_t count = blocks.indices.size<int32_t>(), blockRows = blocks.offsets.size<int64_t>() - 1;
  const Storage rowOf = expandOffsets(blocks.offsets, blockRows, count);
  Triplets triplets{Storage(4 * count * height * width), Storage(4 * count * height * width), std::move(blocks.values)};
  for (int64_t block = 0, k = 0; block < count; ++block) {
    const int64_t blockRow = rowOf.data<int32_t>()[block], blockColumn = blocks.indices.data<int32_t>()[block];
    if (blockColumn < 0 || blockColumn >= columns / width)
      rt::fail("the block index {} is outside the matrix", blockColumn);
    for (int64_t within = 0; within < height * width; ++within, ++k) {
      triplets.rows.data<int32_t>()[k] = static_cast<int32_t>(blockRow * height + within / width);
      triplets.columns.data<int32_t>()[k] = static_cast<int32_t>(blockColumn * width + within % width);
    }
  }
  return assembleRows(dtype, 0, blockRows * height, columns, std::move(triplets), Symmetry::General, team).rows;
}

Array readItem(const StoredItem &item, Dtype dtype, rt::Team &team) {
  return labelled(item.label, [&] {
    const Array array =
        item.dense ? denseArray(dtype, item.dense->shape, item.dense->readAll()) : readMatrix(*item.sparse, team);
    return item.genes ? takeGenes(array, *item.genes, team) : array;
  });
}

} // namespace sdlc::formats
