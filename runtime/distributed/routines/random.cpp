#include "runtime/routines/random.h"

#include "runtime/distributed/routines/deal.h"

#include <numeric>

namespace sdlc::rt {
namespace {

/// Replaces each link, which leads to an index that is not higher, by the end of its chain. Each round halves the
/// chains, and those of a shuffle have a logarithmic length.
void followLinks(const Call &call, const Cuts &cuts, int64_t *links) {
  const Interval own = cuts[call.group.rank];
  std::vector<int64_t> pending;
  for (int64_t i = 0; i < own.length(); ++i) {
    if (links[i] >= own.begin)
      links[i] = links[links[i] - own.begin];
    if (links[i] < own.begin)
      pending.push_back(i);
  }
  while (allreduced(call.group, std::ssize(pending), Merge::Max) > 0) {
    std::vector<int64_t> next;
    for (const int64_t i : pending)
      next.push_back(links[i]);
    lookUp(call.group, cuts, links, next, call.team);
    size_t left = 0;
    for (size_t k = 0; k < pending.size(); ++k)
      if (std::exchange(links[pending[k]], next[k]) != next[k])
        pending[left++] = pending[k];
    pending.resize(left);
  }
}

/// For each of this rank's steps, finds the latest earlier step with the same partner, or else gives the partner. For
/// each place with the number of such a step, `links` gets the latest earlier step that had it as its partner, or else
/// the place.
void findEarlierSteps(const Call &call, const Cuts &cuts, int64_t *earlier, int64_t *links) {
  const Interval own = cuts[call.group.rank];
  const int64_t *partners = call.in[0].as<int64_t>(), count = cuts.total();
  const auto ownerOf = [&, partners, count](int64_t i) {
    return partners[i] < count ? cuts.ownerOf(partners[i]) : static_cast<int>(partners[i] % call.group.size);
  };
  const Deal deal(call.group, own.length(), ownerOf, call.team);
  const Scratch<int64_t> places = deal.send([=](int64_t i) { return partners[i]; }),
                         steps = deal.send([=](int64_t i) { return own.begin + i; });
  const int64_t arrivals = deal.arrivals();
  SparseIota beyond(1 + std::count_if(places.data(), places.data() + arrivals, [=](int64_t p) { return p >= count; }));
  std::iota(links, links + own.length(), own.begin);
  for (int64_t k = 0; k < arrivals; ++k) {
    __builtin_prefetch(links + (std::min(places[std::min(k + 32, arrivals - 1)], own.end) - own.begin), 1);
    const int64_t place = places[k], step = steps[k];
    steps[k] = place >= count ? beyond.exchange(place, step)
               : step < place ? std::exchange(links[place - own.begin], step)
                              : links[place - own.begin];
  }
  deal.reply(steps.data(), [=](int64_t i, int64_t step) { earlier[i] = step; });
}

} // namespace

extern "C" void sdlc_routine_gamma_split(const View *inputs, const View *outputs, Team *team) {
  redrawGamma(inputs, outputs, (*inputs[4].as<const Split *>())->origin, team);
}

/// The serial shuffle's result, without its sequence. Step i picks what its partner's place holds: the place's own
/// number, or what the latest earlier step j put there. That is what place j held before step j, and so on back.
SDLC_DEFINE_SPLIT_ROUTINE(shuffle, 2, 1) {
  const Block &partners = call.in[0];
  const Cuts cuts(call.group, partners);
  auto *picks = call.out[0].as<int64_t>();
  const Scratch<int64_t> held(partners.own.length());
  findEarlierSteps(call, cuts, picks, held.data());
  followLinks(call, cuts, held.data());
  const auto wasMoved = [&](int64_t i) { return picks[i] != partners.as<int64_t>()[i]; };
  const Scratch<int64_t> moved(partners.own.length() + 1);
  int64_t count = 0;
  for (int64_t i = 0; i < partners.own.length(); ++i) {
    moved[count] = picks[i];
    count += wasMoved(i);
  }
  lookUp(call.group, cuts, held.data(), {moved.data(), moved.data() + count}, call.team);
  for (int64_t i = 0, next = 0; i < partners.own.length(); ++i) {
    const bool takes = wasMoved(i);
    picks[i] = __builtin_unpredictable(takes) ? moved[next] : picks[i];
    next += takes;
  }
}

} // namespace sdlc::rt
