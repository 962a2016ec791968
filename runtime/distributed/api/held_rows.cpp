#include "runtime/distributed/api/held_rows.h"

#include "runtime/distributed/api/member.h"

#include <numeric>

namespace sdlc::rt::api {

std::vector<int64_t> HeldRows::balance(Group &world, int parts, int64_t wholeRows, int64_t wholeEntries) const {
  // A bound is the last row before which there is at most its share of the work.
  std::vector<int64_t> bounds(parts + 1);
  int64_t row = rows.begin;
  for (int part = 1; part <= parts && rows.length() > 0; ++part) {
    const auto share = static_cast<int64_t>(static_cast<__int128>(wholeRows + wholeEntries) * part / parts);
    while (row < rows.end && row + 1 + entriesBefore(row + 1) <= share)
      ++row;
    bounds[part] = row > rows.begin ? row : 0;
  }
  keepLargest(world, bounds);
  return bounds;
}

std::vector<int64_t> HeldRows::entriesBefore(Group &world, std::span<const int64_t> bounds) const {
  std::vector<int64_t> entries;
  for (int64_t row : bounds)
    entries.push_back(rows.begin < row && row <= rows.end ? entriesBefore(row) : 0);
  keepLargest(world, entries);
  return entries;
}

int64_t HeldRows::fetch(Group &world, DLDataType dtype, Interval wanted,
                        const std::function<void *(sdlc_sparse::Part, int64_t)> &allocate) const {
  using enum sdlc_sparse::Part;
  // Each row's end travels. A run starts at the end of the row before it.
  const Memory ends(rows.length() * 8);
  for (int64_t row = rows.begin; row < rows.end; ++row)
    ends.data<int64_t>()[row - rows.begin] = entriesBefore(row + 1);
  auto *offsets = static_cast<int64_t *>(allocate(Offsets, (wanted.length() + 1) * 8));
  offsets[0] = 0;
  const int64_t before = wanted.begin > 0 ? 1 : 0;
  redistribute(world, 8, ends.data(), {rows}, offsets + 1 - before, {{wanted.begin - before, wanted.end}});

  const Interval held{firstEntry, entriesBefore(rows.end)}, entries{offsets[0], offsets[wanted.length()]};
  for (int64_t &offset : std::span(offsets, wanted.length() + 1))
    offset -= entries.begin;
  for (const auto &[part, bytes] : {std::pair{Indices, int64_t{4}}, {Values, bytesOf(dtype)}})
    redistribute(world, bytes, array<char>(part), {held}, allocate(part, entries.length() * bytes), {entries});
  return entries.length();
}

std::pair<int64_t, int64_t> entriesAround(Ranks &ranks, int rowClass, int64_t own) {
  Group &group = ranks.group(ranks.gridAxesOf(rowClass));
  const std::vector<int64_t> all = group.allgather(own);
  return {std::reduce(all.begin(), all.begin() + group.rank), std::reduce(all.begin(), all.end())};
}

} // namespace sdlc::rt::api
