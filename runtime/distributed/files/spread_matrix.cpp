#include "runtime/distributed/files/spread_matrix.h"

#include <ranges>

namespace sdlc::files {
namespace {

/// The offset of `row` on the rank that holds it, and 0 on the others.
int64_t heldOffset(const Spread &ends, int64_t row) {
  const auto after = std::ranges::lower_bound(ends.segments, row, {}, &Spread::Segment::start);
  if (after == ends.segments.begin() || row > after[-1].start + after[-1].count)
    return 0;
  return reinterpret_cast<const int64_t *>(after[-1].data)[row - 1 - after[-1].start];
}

Array partOf(const Array &matrix, Dtype dtype, const void *data, int64_t count) {
  return {.dtype = dtype, .shape = {count}, .values = data, .owners = matrix.owners};
}

} // namespace

// The weight before a row ascends. So each rank finds its own first row that reaches a share, and the least wins.
std::vector<int64_t> balance(rt::Group &group, const Spread &ends, int64_t entries, int parts) {
  const auto weightThrough = [](const Spread::Segment &segment, int64_t k) {
    return segment.start + k + 1 + reinterpret_cast<const int64_t *>(segment.data)[k];
  };
  std::vector<int64_t> cuts(parts + 1, ends.size);
  for (int part = 0; part <= parts; ++part) {
    const int64_t share = evenCut(ends.size + entries, part, parts);
    const auto segment = std::ranges::partition_point(
        ends.segments, [&](const Spread::Segment &own) { return weightThrough(own, own.count - 1) < share; });
    if (share == 0)
      cuts[part] = 0;
    else if (segment != ends.segments.end())
      cuts[part] = segment->start + 1 +
                   *std::ranges::partition_point(std::views::iota(int64_t{0}, segment->count),
                                                 [&](int64_t k) { return weightThrough(*segment, k) < share; });
  }
  allreduce(group, cuts, Merge::Min);
  return cuts;
}

void SpreadMatrix::append(rt::Group &group, const Array &piece) {
  const int64_t rows = piece.shape[0], entries = piece.size();
  values.append(group, partOf(piece, piece.dtype, piece.values, entries));
  const int64_t start = indices.append(group, partOf(piece, Dtype::Int32, piece.indices, entries));
  for (int64_t &end : std::span(const_cast<int64_t *>(piece.offsets) + 1, rows))
    end += start;
  ends.append(group, partOf(piece, Dtype::Int64, piece.offsets + 1, rows));
}

std::vector<int64_t> SpreadMatrix::entriesBefore(rt::Group &group, std::span<const int64_t> rows) const {
  std::vector<int64_t> offsets;
  for (const int64_t row : rows)
    offsets.push_back(heldOffset(ends, row));
  allreduce(group, offsets, Merge::Add);
  return offsets;
}

std::vector<int64_t> SpreadMatrix::balancedRows(rt::Group &group, int parts) const {
  return balance(group, ends, values.size, parts);
}

Array SpreadMatrix::take(rt::Group &group, int64_t firstRow, int64_t endRow) {
  const auto takeRange = [&](Spread &spread, int64_t begin, int64_t end) {
    return spread.take(group, {spread.size}, {{begin}, {end - begin}});
  };
  // The row before the first ends where that starts.
  const int64_t rows = endRow - firstRow, lead = rows > 0 && firstRow > 0 ? 1 : 0;
  const Array whole = rows > 0 ? takeRange(ends, firstRow - lead, endRow) : takeRange(ends, 0, 0);
  const auto *wholeEnds = static_cast<const int64_t *>(whole.values) + lead;
  const int64_t start = lead == 1 ? wholeEnds[-1] : 0, end = rows > 0 ? wholeEnds[rows - 1] : 0;
  Storage offsets;
  group.together([&] {
    offsets = Storage(8 * (rows + 1));
    offsets.data<int64_t>()[0] = 0;
    for (int64_t row = 0; row < rows; ++row)
      offsets.data<int64_t>()[row + 1] = wholeEnds[row] - start;
  });
  formats::discardPages(wholeEnds, 8 * rows);

  const Array ownIndices = takeRange(indices, start, end);
  Array matrix = takeRange(values, start, end);
  matrix.shape = {rows, columns};
  matrix.indices = static_cast<const int32_t *>(ownIndices.values);
  matrix.owners.insert(matrix.owners.end(), ownIndices.owners.begin(), ownIndices.owners.end());
  matrix.offsets = static_cast<const int64_t *>(std::move(offsets).giveTo(matrix));
  return matrix;
}

SpreadMatrix transpose(rt::Group &group, SpreadMatrix matrix, rt::Team &team) {
  const int64_t rows = matrix.ends.size;
  const std::vector<int64_t> cuts = matrix.balancedRows(group, group.size);
  SpreadTriplets triplets(matrix.values.dtype);
  {
    const Array own = matrix.take(group, cuts[group.rank], cuts[group.rank + 1]);
    const int64_t entries = own.size();
    Storage rowOf;
    group.together([&] {
      rowOf = Storage(4 * entries);
      for (int64_t row = 0; row < own.shape[0]; ++row)
        std::fill(rowOf.data<int32_t>() + own.offsets[row], rowOf.data<int32_t>() + own.offsets[row + 1],
                  static_cast<int32_t>(cuts[group.rank] + row));
    });
    formats::discardPages(own.offsets, 8 * own.shape[0]);
    triplets.rows.append(group, partOf(own, Dtype::Int32, own.indices, entries));
    triplets.columns.append(group, std::move(rowOf));
    triplets.values.append(group, partOf(own, own.dtype, own.values, entries));
  }
  return assemble(group, matrix.columns, rows, std::move(triplets), formats::Symmetry::General, team);
}

} // namespace sdlc::files
