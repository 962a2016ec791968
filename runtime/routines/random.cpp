// The distributions that need a loop per element or a sequence of steps. The others are maps over `sdl.random`.

#include "runtime/routines/random.h"

#include "runtime/routines/gamma.h"

#include <cmath>
#include <numeric>
#include <utility>

namespace sdlc::rt {
namespace {

struct HostMath {
  static double log(double x) { return std::log(x); }
  static double pow(double x, double y) { return std::pow(x, y); }
};

} // namespace

void redrawGamma(const View *inputs, const View *outputs, int64_t origin, Team *team) {
  const int64_t count = inputs[0].size(), key = integerOf(inputs[2]), draw = integerOf(inputs[3]);
  forRanges(team, count, count * 4, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i)
      outputs[0].as<double>()[i] = settleGamma<HostMath>(inputs[0].as<double>()[i], inputs[1].as<double>()[i],
                                                         GammaStream(key, draw, origin + i));
  });
}

/// (shapes, attempts, key, draw) -> the attempts, with a gamma variate of scale 1 for each that is negative. A shape
/// that is not finite and positive is passed on.
SDLC_DEFINE_ROUTINE(gamma) { redrawGamma(inputs, outputs, 0, team); }

/// (partners, n) -> the first steps of a Fisher-Yates shuffle of 0 to n - 1, in which i swaps with partners[i] >= i.
SDLC_DEFINE_ROUTINE(shuffle) {
  const auto *partners = inputs[0].as<int64_t>();
  auto *picks = outputs[0].as<int64_t>();
  const int64_t count = inputs[0].size(), population = integerOf(inputs[1]);
  if (population / 8 > count) {
    SparseIota items(count);
    for (int64_t i = 0; i < count; ++i)
      picks[i] = items.exchange(partners[i], items.get(i));
    return;
  }
  const Scratch<int64_t> spare(count == population ? 0 : population);
  int64_t *items = count == population ? picks : spare.data();
  std::iota(items, items + population, int64_t{0});
  for (int64_t i = 0; i < count; ++i) {
    __builtin_prefetch(items + partners[std::min(i + 32, count - 1)], 1);
    picks[i] = std::exchange(items[partners[i]], int64_t{items[i]});
  }
}

} // namespace sdlc::rt
