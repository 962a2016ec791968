#include "runtime/distributed/routines/sparse_rows.h"

namespace sdlc::rt {

Interval balancedRows(Group &group, std::initializer_list<const Block *> offsets, int64_t entries) {
  const Block &first = **offsets.begin();
  const auto workBefore = [&](int64_t row) {
    int64_t work = row;
    for (const Block *block : offsets)
      work += block->as<int64_t>()[row - first.own.begin];
    return work;
  };
  Cuts cuts = Cuts::even(group, first.extent - 1 + entries);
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

RowRun::RowRun(Group &group, const Block &wholeOffsets, Interval rows) : rows(rows), offsets(rows.length() + 1) {
  redistribute(group, sizeof(int64_t), wholeOffsets.data, {wholeOffsets.own}, offsets.data(),
               {{rows.begin, rows.end + 1}});
  entries = {offsets[0], offsets[rows.length()]};
  for (int64_t &offset : std::span(offsets.data(), rows.length() + 1))
    offset -= entries.begin;
}

PickedRows::PickedRows(const Call &call, const Block &wholeOffsets, const Block &entries, std::span<const int64_t> rows)
    : group(call.group), cuts(group, entries) {
  std::vector<int64_t> bounds;
  bounds.reserve(2 * rows.size());
  // A row that follows the one before it shares a bound with it.
  const auto continues = [&](size_t k) { return k > 0 && rows[k] == rows[k - 1] + 1; };
  for (size_t k = 0; k < rows.size(); ++k) {
    if (!continues(k))
      bounds.push_back(rows[k]);
    bounds.push_back(rows[k] + 1);
  }
  lookUp(group, Cuts(group, wholeOffsets), wholeOffsets.as<int64_t>(), bounds, call.team);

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
  const Deal deal(group, std::ssize(wanted), [&](int64_t i) { return cuts.ownerOf(wanted[i].begin); }, call.team);
  asked = deal.send([&](int64_t i) { return wanted[i]; });
  askers = deal.plan.received;
  for (int peer = 0; peer < group.size; ++peer)
    for (int64_t k = askers[peer].begin; k < askers[peer].end && peer != group.rank; ++k)
      leaving[peer] += asked[k].length();
  arriving[group.rank] = 0;
  plan = {Cuts::ofLengths(leaving), Cuts::ofLengths(arriving)};
}

Memory PickedRows::fetch(const Block &entries) const {
  const int64_t bytes = entries.rowBytes();
  const auto ownPart = [&](Interval run) { return entries.as<char>() + (run.begin - entries.own.begin) * bytes; };
  const Memory arrived(plan.received.total() * bytes);
  {
    const Memory outgoing(plan.sent.total() * bytes);
    char *next = outgoing.data<char>();
    for (int peer = 0; peer < group.size; ++peer)
      for (int64_t k = askers[peer].begin; k < askers[peer].end && peer != group.rank; ++k)
        next = std::copy_n(ownPart(asked[k]), asked[k].length() * bytes, next);
    plan.run(group, outgoing.data(), arrived.data(), bytes);
  }
  Memory picked(offsets.back() * bytes);
  std::vector<int64_t> cursors = plan.received.bounds;
  char *next = picked.data<char>();
  for (const Interval run : wanted) {
    const int owner = cuts.ownerOf(run.begin);
    const char *source = owner == group.rank ? ownPart(run) : arrived.data<char>() + cursors[owner] * bytes;
    cursors[owner] += run.length();
    next = std::copy_n(source, run.length() * bytes, next);
  }
  return picked;
}

} // namespace sdlc::rt
