#include "runtime/routines/random.h"

#include "runtime/distributed/routines/deal.h"

#include <numeric>

namespace sdlc::rt {
namespace {

/// The places of a shuffle that have the number of a step. Later ones are picked more often, so the ranks take short
/// runs of them in turn.
class Places {
public:
  Places(const Group &group, int64_t count)
      : ranks(group.size), shift(static_cast<int>(std::bit_width(static_cast<uint64_t>(count / ranks / 64)))),
        runs(static_cast<uint32_t>(count >> shift) / ranks + 1), latest(int64_t{runs} << shift) {
    for (int64_t run = 0; run < runs; ++run)
      std::iota(&latest[run << shift], &latest[(run + 1) << shift], (run * ranks + group.rank) << shift);
  }

  int ownerOf(int64_t place) const { return static_cast<int>(static_cast<uint32_t>(place >> shift) % ranks); }
  /// Of a place that this rank owns: the latest earlier step that had it as its partner, or else the place itself.
  int64_t &operator[](int64_t place) const {
    return latest[int64_t{static_cast<uint32_t>(place >> shift) / ranks} << shift |
                  (place & ((int64_t{1} << shift) - 1))];
  }

private:
  uint32_t ranks;
  int shift;
  uint32_t runs;
  Scratch<int64_t> latest;
};

/// For each of this rank's steps, finds the latest earlier step with the same partner, or else gives the partner.
void findEarlierSteps(const Call &call, const Places &places, int64_t *earlier) {
  const Interval own = call.in[0].own;
  const int64_t *partners = call.in[0].as<int64_t>(), count = call.in[0].extent;
  const Deal deal(call, own.length(), [&, partners, count](int64_t i) {
    return partners[i] < count ? places.ownerOf(partners[i]) : static_cast<int>(partners[i] % call.group.size);
  });
  const Scratch<int64_t> picked = deal.send([=](int64_t i) { return partners[i]; }),
                         steps = deal.send([=](int64_t i) { return own.begin + i; });
  const int64_t arrivals = deal.arrivals();
  SparseIota beyond(1 + std::count_if(picked.data(), picked.data() + arrivals, [=](int64_t p) { return p >= count; }));
  for (int64_t k = 0; k < arrivals; ++k) {
    __builtin_prefetch(&places[std::min(picked[std::min(k + 32, arrivals - 1)], count)], 1);
    const int64_t place = picked[k], step = steps[k];
    steps[k] = place >= count ? beyond.exchange(place, step)
               : step < place ? std::exchange(places[place], step)
                              : places[place];
  }
  deal.reply(steps.data(), [=](int64_t i, int64_t step) { earlier[i] = step; });
}

} // namespace

extern "C" void sdlc_routine_gamma_split(const View *inputs, const View *outputs, Team *team) {
  redrawGamma(inputs, outputs, (*inputs[4].as<const Split *>())->origin, team);
}

/// The serial shuffle's result, without its sequence. Step i picks what its partner's place holds: the place's own
/// number, or what the latest earlier step j put there. That is what place j held before step j, and so on back. These
/// chains are the paths of the items, so they share no step; with random partners the longest is logarithmic.
SDLC_DEFINE_SPLIT_ROUTINE(shuffle, 2, 1) {
  const Block &partners = call.in[0];
  auto *picks = call.out[0].as<int64_t>();
  const Places places(call.group, partners.extent);
  findEarlierSteps(call, places, picks);
  const Scratch<int64_t> pending(partners.own.length()), before(partners.own.length());
  int64_t count = 0;
  for (int64_t i = 0; i < partners.own.length(); ++i) {
    pending[count] = i;
    before[count] = picks[i];
    count += picks[i] != partners.as<int64_t>()[i];
  }
  while (allreduced(call.group, count, Merge::Max) > 0) {
    lookUp(
        call, {before.data(), before.data() + count}, [&](int64_t step) { return places.ownerOf(step); },
        [&](int64_t step) { return places[step]; });
    for (int64_t k = 0, asked = std::exchange(count, 0); k < asked; ++k) {
      const bool goesOn = std::exchange(picks[pending[k]], before[k]) != before[k];
      pending[count] = pending[k];
      before[count] = before[k];
      count += goesOn;
    }
  }
}

} // namespace sdlc::rt
