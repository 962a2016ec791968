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
  std::array limits{group.rank == 0 ? share.data<int64_t>()[0] : 0,
                    group.rank == group.size - 1 ? share.data<int64_t>()[end - begin] : 0};
  allreduce(group, limits, Merge::Add);
  group.together([&] { formats::checkOffsetEnds(limits[0], limits[1], entries); });
  Spread ends(Dtype::Int64);
  ends.append(group, Array{Dtype::Int64, {end - begin}, share.data<int64_t>() + 1});
  return balance(group, ends, entries, group.size);
}

/// The uncompressed members that may be read, and whose checksums hold. Each rank sums a share of each. A damaged one
/// is left to be streamed, which reports it.
formats::ZipSlices verifiedSlices(const Reading &reading) {
  rt::Group &group = reading.group;
  const std::string &path = reading.file.seekable->path;
  const std::vector<std::string> &selections = reading.spec.selections;
  std::vector<std::string> names = reading.file.members;
  std::erase_if(names, [&](const std::string &name) {
    return !selections.empty() && std::ranges::count(selections, name.substr(0, name.rfind(".npy"))) == 0;
  });
  formats::ZipSlices slices;
  std::vector<int64_t> bits; // Exclusive or is the parity of a sum.
  group.together([&] {
    slices = formats::findZipSlices(path, names);
    for (const auto &[name, slice] : slices) {
      const uint32_t term = slice.checksumTerm(path, evenCut(slice.bytes, group.rank, group.size),
                                               evenCut(slice.bytes, group.rank + 1, group.size));
      for (int bit = 0; bit < 32; ++bit)
        bits.push_back((term ^ (group.rank == 0 ? slice.checksum : 0)) >> bit & 1);
    }
  });
  allreduce(group, bits, Merge::Add);
  formats::ZipSlices verified;
  for (auto next = bits.begin(); const auto &entry : slices) {
    if (std::none_of(next, next + 32, [](int64_t sum) { return sum % 2 != 0; }))
      verified.insert(entry);
    next += 32;
  }
  return verified;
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
  const bool zip = reading.file.format == formats::OpenFile::Format::Npz;
  const formats::ZipSlices slices = zip ? verifiedSlices(reading) : formats::ZipSlices();
  reading.group.together([&] { items = reading.file.findItems(reading.request, slices); });
  std::vector<Pending> arrays;
  for (const formats::StoredItem &item : items)
    arrays.push_back(openItem(item, reading.wanted[arrays.size()].dtype, reading));
  return arrays;
}

} // namespace sdlc::files
