// Files of which a rank can read any part: .npy, .npz and HDF5.

#include "runtime/distributed/files/readers.h"
#include "runtime/formats/labels.h"
#include "runtime/formats/npy.h"

namespace sdlc::files {
namespace {

using formats::Compressed;
using formats::StoredArray;
using formats::StoredMatrix;

/// An array that stays in its file until the layout is known.
Pending readLater(rt::Group &group, const std::vector<int64_t> &shape, bool columnMajor,
                  const std::function<Array(const Box &)> &read) {
  return {shape, [=, &group](const Box &box) {
            Array block;
            try {
              group.together([&] { block = read(box); });
            } catch (const rt::SharedError &) {
              // Of several faults, one process reports the file's first. So do ranks that share it in its own order.
              block = {};
              if (!shape.empty())
                group.together([&] { read(evenShare(group, shape, columnMajor ? shape.size() - 1 : 0)); });
              throw;
            }
            return block;
          }};
}

void checkIndices(rt::Group &group, const Storage &indices, int64_t extent) {
  const int64_t largest = allreduce(group, formats::largestIndex(indices), Merge::Max);
  group.together([&] { formats::checkLargestIndex(largest, extent); });
}

/// Checks the offsets of `major` rows, and returns the bounds of the ranks' rows.
std::vector<int64_t> cutByOffsets(rt::Group &group, const StoredArray &offsets, int64_t major, int64_t entries) {
  const int64_t begin = evenCut(major, group.rank, group.size), end = evenCut(major, group.rank + 1, group.size);
  Storage share;
  group.together([&] {
    formats::checkOffsetCount(offsets.size(), major);
    share = offsets.readRange(begin, end + 1);
    formats::checkOffsetsAscend(share);
  });
  const auto held = [&](int64_t row) {
    const bool holds = row == major ? group.rank == group.size - 1 : row >= begin && row < end;
    return holds ? share.data<int64_t>()[row - begin] : 0;
  };
  std::array ends{held(0), held(major)};
  allreduce(group, ends, Merge::Add);
  group.together([&] { formats::checkOffsetEnds(ends[0], ends[1], entries); });
  return balance(group, major, group.size, held);
}

/// Each rank reads a run of rows, of columns, or of rows of blocks. CSC gives the transpose.
SpreadMatrix readCompressed(const StoredMatrix &matrix, const StoredArray &data, const Reading &reading) {
  rt::Group &group = reading.group;
  const bool blocks = matrix.format == StoredMatrix::Format::Bsr, csc = matrix.format == StoredMatrix::Format::Csc;
  const int64_t minor = csc ? matrix.rows : matrix.columns;
  int64_t major = csc ? matrix.columns : matrix.rows, entries = data.size();
  StoredArray offsets, indices;
  group.together([&] {
    if (blocks) {
      major = matrix.countBlockRows(data);
      entries = data.shape[0];
      formats::checkRowsAreUsed(matrix.rows, data.size());
    }
    offsets = matrix.member("indptr", Dtype::Int64);
    indices = matrix.member("indices", Dtype::Int32);
  });
  const std::vector<int64_t> cuts = cutByOffsets(group, offsets, major, entries);
  const int64_t rows = cuts[group.rank + 1] - cuts[group.rank];

  Compressed own;
  group.together([&] {
    formats::checkIndexCount(indices.size(), entries);
    own.offsets = offsets.readRange(cuts[group.rank], cuts[group.rank + 1] + 1);
    const std::span starts(own.offsets.data<int64_t>(), rows + 1);
    const int64_t begin = starts.front(), end = starts.back();
    for (int64_t &start : starts)
      start -= begin;
    own.values = blocks ? data.read(Box::whole(data.shape).along(0, begin, end)) : data.readRange(begin, end);
    own.indices = indices.readRange(begin, end);
  });
  if (!blocks)
    checkIndices(group, own.indices, minor);
  Array block;
  group.together([&] {
    block = blocks ? matrix.expandBlocks(std::move(own), data, reading.team)
                   : formats::fromCsr(matrix.dtype, rows, minor, std::move(own), reading.team);
  });
  SpreadMatrix result(matrix.dtype, minor);
  result.append(group, block);
  return result;
}

SpreadMatrix readEntries(const StoredMatrix &matrix, const StoredArray &data, const Reading &reading) {
  rt::Group &group = reading.group;
  formats::Triplets own;
  group.together([&] {
    if (matrix.format == StoredMatrix::Format::Dia) {
      matrix.checkDiagonals(data);
      own = matrix.readDiagonals(data, evenShare(group, data.shape, 1));
      return;
    }
    const int64_t begin = evenCut(data.size(), group.rank, group.size);
    const int64_t end = evenCut(data.size(), group.rank + 1, group.size);
    own = matrix.readCoordinates(data.size(), begin, end);
    own.values = data.readRange(begin, end);
  });
  checkIndices(group, own.rows, matrix.rows);
  checkIndices(group, own.columns, matrix.columns);
  SpreadTriplets triplets(matrix.dtype);
  triplets.append(group, std::move(own));
  group.together([&] { formats::checkRowsAreUsed(matrix.rows, triplets.values.size); });
  return assemble(group, matrix.rows, matrix.columns, std::move(triplets), formats::Symmetry::General, reading.team);
}

Pending openMatrix(const StoredMatrix &matrix, const Reading &reading) {
  using enum StoredMatrix::Format;
  StoredArray data;
  reading.group.together([&] { data = matrix.member("data", matrix.dtype); });
  if (matrix.format == Coo || matrix.format == Dia)
    return pendingOf(readEntries(matrix, data, reading));
  Pending stored = pendingOf(readCompressed(matrix, data, reading));
  return matrix.format == Csc ? transpose(std::move(stored), reading) : std::move(stored);
}

Pending openItem(const formats::StoredItem &item, Dtype dtype, const Reading &reading) {
  const auto readBox = [dense = item.dense, label = item.label, dtype](const Box &box) {
    return formats::labelled(label, [&] { return formats::denseArray(dtype, box.shape, dense->read(box)); });
  };
  Pending array = item.dense ? readLater(reading.group, item.dense->shape, item.dense->columnMajor, readBox)
                             : formats::labelled(item.label, [&] { return openMatrix(*item.sparse, reading); });
  return item.genes ? takeGenes(std::move(array), *item.genes, reading) : std::move(array);
}

} // namespace

Pending openNpy(const Reading &reading) {
  const Dtype dtype = reading.wanted[0].dtype;
  formats::NpyHeader header;
  reading.group.together([&] {
    header = formats::readNpyHeader(*reading.file.source);
    formats::checkNpy(*reading.file.source, header, dtype);
  });
  return readLater(reading.group, header.shape, header.fortranOrder, [&reading, header, dtype](const Box &box) {
    const formats::OpenFile file = formats::identify(reading.contents, reading.request);
    if (file.source == nullptr || formats::readNpyHeader(*file.source) != header)
      rt::fail("it changed while it was read");
    return formats::readNpy(*file.source, header, dtype, box, reading.request.progress);
  });
}

std::vector<Pending> openItems(const Reading &reading) {
  std::vector<formats::StoredItem> items;
  reading.group.together([&] { items = reading.file.findItems(reading.request); });
  std::vector<Pending> arrays;
  for (const formats::StoredItem &item : items)
    arrays.push_back(openItem(item, reading.wanted[arrays.size()].dtype, reading));
  return arrays;
}

} // namespace sdlc::files
