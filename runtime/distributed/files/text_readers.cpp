#include "runtime/distributed/files/readers.h"
#include "runtime/distributed/files/text_pieces.h"
#include "runtime/formats/labels.h"
#include "runtime/formats/libsvm.h"
#include "runtime/formats/matrix_market.h"
#include "runtime/formats/table.h"

#include <ranges>

namespace sdlc::files {
namespace {

using formats::Lines;
using formats::Symmetry;

/// The segments of a stored triangle at their positions in the full matrix, taken by columns.
std::vector<Spread::Segment> unpackTriangle(const Spread &stored, int64_t n, bool skew, bool withDiagonal) {
  const int64_t gap = skew ? 1 : 0;
  const auto storedBefore = [&](int64_t column) { return column * (n - gap) - column * (column - 1) / 2; };
  std::vector<Spread::Segment> segments;
  for (auto [start, count, data] : stored.segments) {
    int64_t column = *std::ranges::partition_point(std::views::iota(int64_t{0}, n),
                                                   [&](int64_t j) { return storedBefore(j + 1) <= start; });
    for (; count > 0; ++column) {
      const int64_t row = column + gap + start - storedBefore(column), taken = std::min(count, n - row);
      if (const int64_t left = !withDiagonal && row == column ? 1 : 0; taken > left)
        segments.push_back({column * n + row + left, taken - left, data + left * stored.bytes});
      start += taken, count -= taken, data += taken * stored.bytes;
    }
  }
  return segments;
}

/// The columns of the lower triangle are, once mirrored, the rows of the upper.
Array takeFromTriangle(const Spread &stored, int64_t n, Symmetry symmetry, const Box &box, const Reading &reading) {
  rt::Group &group = reading.group;
  Spread triangle = stored;
  Array block;
  group.together([&] {
    Storage zeros(formats::countOf(box.shape) * stored.bytes);
    std::memset(zeros.data(), 0, zeros.size());
    block = formats::denseArray(stored.dtype, box.reversed().shape, std::move(zeros));
    triangle.segments = unpackTriangle(stored, n, symmetry == Symmetry::Skew, true);
  });
  triangle.copyTo(group, {n, n}, box.reversed(), const_cast<void *>(block.values));
  group.together([&] {
    block = reverseAxes(block, reading.team);
    triangle.segments = unpackTriangle(stored, n, symmetry == Symmetry::Skew, false);
    for (const Spread::Segment &segment : triangle.segments)
      formats::mirror(symmetry, stored.dtype, segment.data, segment.data, segment.count);
  });
  triangle.copyTo(group, {n, n}, box, const_cast<void *>(block.values));
  return block;
}

/// `parse` gives one array for each that is wanted, and `keep` runs whenever those are kept.
std::vector<Pending> collectRows(Lines &lines, const Reading &reading,
                                 const std::function<std::vector<Array>(Lines &)> &parse,
                                 const std::function<void()> &keep) {
  std::vector<RowCollector> collectors(reading.wanted.size(), RowCollector(reading.group));
  std::vector<Array> arrays;
  const auto parsePiece = [&](Lines &piece, int64_t) {
    arrays.clear();
    arrays = parse(piece);
    return arrays[0].shape[0];
  };
  const auto keepPiece = [&] {
    for (size_t k = 0; k < arrays.size(); ++k)
      collectors[k].append(arrays[k]);
    keep();
  };
  parseInPieces(reading.group, lines, {parsePiece, keepPiece}, reading.team.size());
  std::vector<Pending> results;
  for (RowCollector &collector : collectors)
    results.push_back(std::move(collector).finish());
  return results;
}

} // namespace

Pending openMatrixMarket(formats::Source &source, const Reading &reading) {
  rt::Group &group = reading.group;
  const Dtype dtype = reading.wanted[0].dtype;
  Lines lines(source);
  std::optional<formats::MatrixMarketHeader> header;
  group.together([&] { header.emplace(lines, dtype); });

  SpreadTriplets entries(dtype);
  formats::Triplets own;
  const auto parse = [&](Lines &piece, int64_t entriesBefore) {
    own = {};
    own = header->readEntries(piece, dtype, entriesBefore, reading.request);
    return own.values.size() / entries.values.bytes;
  };
  const int64_t lineCount = parseInPieces(
      group, lines, {parse, [&] { entries.append(group, std::move(own)); }, header->entries}, reading.team.size());
  group.together([&] {
    header->requireAll(entries.values.size, lineCount);
    if (header->coordinate)
      formats::checkRowsAreUsed(header->rows, header->entries);
  });

  const int64_t rows = header->rows, columns = header->columns;
  if (header->coordinate)
    return pendingOf(assemble(group, rows, columns, std::move(entries), header->symmetry, reading.team));
  if (header->symmetry == Symmetry::General)
    return transpose(pendingOf(group, {columns, rows}, std::move(entries.values)), reading);
  return {{rows, rows},
          [&reading, rows, symmetry = header->symmetry, stored = std::move(entries.values)](const Box &box) {
            return takeFromTriangle(stored, rows, symmetry, box, reading);
          }};
}

Pending openTenxFolder(const Reading &reading) {
  std::filesystem::path path;
  reading.group.together([&] { path = formats::findTenxMatrix(reading.request); });
  Pending matrix = formats::labelled(path.filename().string(), [&] {
    std::unique_ptr<formats::Source> source;
    reading.group.together([&] { source = formats::decodeText(formats::openFile(path)); });
    return openMatrixMarket(*source, reading);
  });
  std::optional<formats::Genes> genes;
  reading.group.together([&] { genes = formats::readTenxNames(path, matrix.shape, reading.spec); });
  return genes ? takeGenes(std::move(matrix), *genes, reading) : std::move(matrix);
}

std::vector<Pending> openLibsvm(const Reading &reading) {
  Lines lines(*reading.file.source);
  std::optional<formats::LibsvmReader> reader;
  reading.group.together([&] { reader.emplace(reading.request); });
  std::vector<Pending> arrays =
      collectRows(lines, reading, [&](Lines &piece) { return reader->readRows(piece); }, [] {});
  reading.group.together([&] { formats::LibsvmReader::requireSamples(arrays[0].shape[0]); });
  return arrays;
}

std::vector<Pending> openTable(const Reading &reading) {
  rt::Group &group = reading.group;
  Lines lines(*reading.file.source, true);
  std::optional<formats::TableReader> reader;
  group.together([&] { reader.emplace(lines, reading.request); });
  formats::Totals all, own;
  const auto parse = [&](Lines &piece) {
    formats::TableReader::Rows rows = reader->readRows(piece);
    own = rows.totals;
    return std::move(rows.arrays);
  };
  std::vector<Pending> arrays = collectRows(lines, reading, parse, [&] {
    // The last rank that has rows wins.
    const int64_t last = allreduce(group, own.last ? 2 * group.rank + (*own.last ? 1 : 0) : -1, Merge::Max);
    all.add({allreduce(group, own.count, Merge::Add), last < 0 ? std::nullopt : std::optional(last % 2 == 1)});
  });
  group.together([&] { reader->check(all); });
  return arrays;
}

} // namespace sdlc::files
