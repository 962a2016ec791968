#include "runtime/distributed/routines/sparse_rows.h"

namespace sdlc::rt {

Interval balancedRows(Group &group, std::span<const SparseBlocks> matrices) {
  const Block &first = matrices[0].offsets;
  const auto workBefore = [&](int64_t row) {
    int64_t work = row;
    for (const SparseBlocks &matrix : matrices)
      work += matrix.offsets.as<int64_t>()[row - first.own.begin];
    return work;
  };
  int64_t total = first.extent - 1;
  for (const SparseBlocks &matrix : matrices)
    total += matrix.entries.extent;
  Cuts cuts = Cuts::even(group, total);
  for (int64_t &bound : cuts.bounds) {
    Interval open = first.own;
    while (open.length() > 0)
      if (const int64_t middle = open.begin + open.length() / 2; workBefore(middle) < bound)
        open.begin = middle + 1;
      else
        open.end = middle;
    bound = open.begin - first.own.begin;
  }
  allreduce(group, cuts.bounds.data(), std::ssize(cuts.bounds), Merge::Add);
  return cuts[group.rank];
}

void forBalancedRuns(Group &group, std::initializer_list<SparseBlocks> matrices,
                     const std::function<void(Interval)> &function) {
  const Interval rows = balancedRows(group, matrices);
  const int64_t small = byGrain(group.size * int64_t{1 << 16}, 64);
  if (std::ranges::all_of(matrices, [=](const SparseBlocks &matrix) { return matrix.entries.extent < small; }))
    return function(rows);
  Interval middle = rows;
  for (const auto &[offsets, entries] : matrices) {
    const Rows bounds = fetchRows(group, offsets, {rows.begin, rows.end + 1});
    const auto firstFrom = [&](int64_t entry) {
      return rows.begin +
             countLeading(bounds.as<int64_t>(), rows.length() + 1, [=](int64_t bound) { return bound < entry; });
    };
    middle = intersection(middle, {firstFrom(entries.own.begin), firstFrom(entries.own.end + 1) - 1});
  }
  // The ranks wait for each other after each run, which is not worth it if the ends are long on any.
  if (allreduced(group, 4 * middle.length() < 3 * rows.length(), Merge::Max))
    return function(rows);
  middle = middle.length() > 0 ? middle : Interval{rows.begin, rows.begin};
  for (const Interval run : {Interval{rows.begin, middle.begin}, middle, Interval{middle.end, rows.end}})
    function(run);
}

RowRun::RowRun(Group &group, const Block &wholeOffsets, Interval rows) : rows(rows), offsets(rows.length() + 1) {
  redistribute(group, sizeof(int64_t), wholeOffsets.data, {wholeOffsets.own}, offsets.data(),
               {{rows.begin, rows.end + 1}});
  entries = {offsets[0], offsets[rows.length()]};
  for (int64_t &offset : std::span(offsets.data(), rows.length() + 1))
    offset -= entries.begin;
}

PickedRows::PickedRows(const Call &call, SparseBlocks matrix, std::span<const int64_t> rows)
    : group(call.group), cuts(group, matrix.entries) {
  std::vector<int64_t> bounds;
  bounds.reserve(2 * rows.size());
  // A row that follows the one before it shares a bound with it.
  const auto continues = [&](size_t k) { return k > 0 && rows[k] == rows[k - 1] + 1; };
  for (size_t k = 0; k < rows.size(); ++k) {
    if (!continues(k))
      bounds.push_back(rows[k]);
    bounds.push_back(rows[k] + 1);
  }
  const Cuts ofRows(group, matrix.offsets);
  lookUp(
      call, bounds, [&](int64_t row) { return ofRows.ownerOf(row); },
      [&](int64_t row) { return matrix.offsets.as<int64_t>()[row - matrix.offsets.own.begin]; });

  std::vector<int64_t> arriving(group.size), leaving(group.size);
  offsets.reserve(rows.size() + 1);
  for (size_t k = 0, next = 0; k < rows.size(); ++k, ++next) {
    next += !continues(k);
    const Interval row{bounds[next - 1], bounds[next]};
    offsets.push_back(offsets.back() + row.length());
    cuts.forPieces(row, [&](int owner, Interval piece) {
      arriving[owner] += piece.length();
      if (!wanted.empty() && wanted.back().end == piece.begin && piece.begin > cuts[owner].begin)
        wanted.back().end = piece.end;
      else
        wanted.push_back(piece);
    });
  }
  const Deal deal(call, std::ssize(wanted), [&](int64_t i) { return cuts.ownerOf(wanted[i].begin); });
  asked = deal.send([&](int64_t i) { return wanted[i]; });
  askers = deal.senders;
  for (int peer = 0; peer < group.size; ++peer)
    for (int64_t k = askers[peer].begin; k < askers[peer].end && peer != group.rank; ++k)
      leaving[peer] += asked[k].length();
  arriving[group.rank] = 0;
  const Cuts outgoing = Cuts::ofLengths(leaving), incoming = Cuts::ofLengths(arriving);
  for (int peer = 0; peer < group.size; ++peer) {
    sent.push_back(outgoing[peer]);
    received.push_back(incoming[peer]);
  }
}

void PickedRows::fetch(const Block &entries, void *picked) const {
  const int64_t bytes = entries.rowBytes();
  const auto ownPart = [&](Interval run) { return entries.as<char>() + (run.begin - entries.own.begin) * bytes; };
  const Memory arrived(received.back().end * bytes);
  {
    const Memory outgoing(sent.back().end * bytes);
    char *next = outgoing.data<char>();
    for (int peer = 0; peer < group.size; ++peer)
      for (int64_t k = askers[peer].begin; k < askers[peer].end && peer != group.rank; ++k)
        next = std::copy_n(ownPart(asked[k]), asked[k].length() * bytes, next);
    exchangeRuns(group, bytes, outgoing.data(), sent, arrived.data(), received);
  }
  std::vector<Interval> left = received;
  char *next = static_cast<char *>(picked);
  for (const Interval run : wanted) {
    const int owner = cuts.ownerOf(run.begin);
    const char *source = owner == group.rank ? ownPart(run) : arrived.data<char>() + left[owner].begin * bytes;
    left[owner].begin += run.length();
    next = std::copy_n(source, run.length() * bytes, next);
  }
}

} // namespace sdlc::rt
