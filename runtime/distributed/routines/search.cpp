// Searches in a split vector. A short one is gathered; otherwise each value travels to the block that it falls in.

#include "runtime/distributed/routines/deal.h"
#include "runtime/distributed/routines/sort.h"

namespace sdlc::rt {
namespace {

/// Whether the whole table is no larger than a rank's share of the questions.
bool isWorthGathering(const Call &call, const Block &table, const Block &values) {
  return table.extent <= std::max(byGrain(1 << 14, 0), values.extent / call.group.size);
}

template <class T>
void searchIn(const T *sorted, int64_t length, const T *values, int64_t count, bool right, int64_t *places,
              Team *team) {
  runSerial(sdlc_routine_searchsorted, {vectorOf(sorted, length), vectorOf(values, count), right},
            {vectorOf(places, count)}, team);
}

/// Sets each result to `answer(value, place)`, called on the rank in whose run of `sorted` the value has that place.
template <class T, class Result, class Answer>
void searchAcross(const Call &call, const T *sorted, const Cuts &cuts, const Block &values, bool right, Result *results,
                  Answer answer) {
  Group &group = call.group;
  const int64_t length = cuts[group.rank].length();
  std::vector<T> firsts(group.size);
  if (length > 0)
    firsts[group.rank] = sorted[0];
  shareParts(group, firsts.data(), Cuts::even(group, group.size), sizeof(T));
  std::vector<int> holders;
  for (int part = 0; part < group.size; ++part)
    if (cuts[part].length() > 0) {
      firsts[holders.size()] = firsts[part];
      holders.push_back(part);
    }
  // All values may fall in one block, so they go in rounds.
  const int64_t rounds = std::clamp<int64_t>(values.extent / byGrain(1 << 18, 16), 1, std::max(8, group.size / 8));
  for (int64_t round = 0; round < rounds; ++round) {
    const int64_t begin = values.own.length() * round / rounds,
                  count = values.own.length() * (round + 1) / rounds - begin;
    const T *sought = values.as<T>() + begin;
    const Scratch<int64_t> blocks(count);
    searchIn(firsts.data() + 1, std::ssize(holders) - 1, sought, count, right, blocks.data(), call.team);
    const Deal deal(call, count, [&](int64_t i) { return holders[blocks[i]]; });
    const Scratch<T> asked = deal.send([=](int64_t i) { return sought[i]; });
    const Scratch<int64_t> places(deal.arrivals());
    searchIn(sorted, length, asked.data(), deal.arrivals(), right, places.data(), call.team);
    for (int64_t k = 0; k < deal.arrivals(); ++k)
      places[k] = answer(asked[k], places[k]);
    deal.reply(places.data(), [=](int64_t i, int64_t found) { results[begin + i] = static_cast<Result>(found); });
  }
}

} // namespace

SDLC_DEFINE_SPLIT_ROUTINE(searchsorted, 3, 1) {
  const Block &sorted = call.in[0], &values = call.in[1];
  if (isWorthGathering(call, sorted, values))
    return runSerial(sdlc_routine_searchsorted,
                     {{sorted, gatherRows(call.group, sorted).data(), sorted.extent}, values, call.in[2]},
                     {call.out[0]}, call.team);
  withNumberType(sorted.element, [&]<class T>(T) {
    searchAcross(call, sorted.as<T>(), Cuts(call.group, sorted), values, integerOf(call.in[2]),
                 call.out[0].as<int64_t>(), [&](T, int64_t place) { return sorted.own.begin + place; });
  });
}

SDLC_DEFINE_SPLIT_ROUTINE(isin, 2, 1) {
  const Block &x = call.in[0], &members = call.in[1];
  if (isWorthGathering(call, members, x))
    return runSerial(sdlc_routine_isin, {x, {members, gatherRows(call.group, members).data(), members.extent}},
                     {call.out[0]}, call.team);
  const SortedRun run = sortAcross(call, members, false);
  withNumberType(x.element, [&]<class T>(T) {
    const T *sorted = run.values.data<T>();
    searchAcross(call, sorted, Cuts::ofLengths(call.group.allgather(run.length)), x, true, call.out[0].as<bool>(),
                 [=](T value, int64_t place) { return place > 0 && sorted[place - 1] == value; });
  });
}

} // namespace sdlc::rt
