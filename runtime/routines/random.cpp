// The distributions that need a loop per element or a sequence of steps. The others are maps over `sdl.random`.

#include "runtime/routines/random.h"

#include <Random123/philox.h>

#include <cmath>
#include <numeric>
#include <utility>

namespace sdlc::rt {
namespace {

/// The numbers of one element of a draw. Its blocks count up in the draw number's top 16 bits, from 2: the first
/// attempt at a gamma variate has used two.
class Stream {
public:
  Stream(uint64_t key, uint64_t draw, uint64_t index)
      : key{{low(key), low(key >> 32)}},
        counter{{low(index), low(index >> 32), low(draw), low(draw >> 32) + (2U << 16)}} {}

  /// Uniform on (0, 1).
  double next() {
    if (used == 4) {
      block = r123::Philox4x32()(counter, key);
      counter[3] += 1U << 16;
      used = 0;
    }
    const uint64_t bits = block[used] | uint64_t{block[used + 1]} << 32;
    used += 2;
    return (static_cast<double>(static_cast<int64_t>(bits >> 12)) + 0.5) * 0x1p-52;
  }

private:
  static uint32_t low(uint64_t word) { return static_cast<uint32_t>(word); }

  r123::Philox4x32::key_type key;
  r123::Philox4x32::ctr_type counter, block{};
  int used = 4;
};

/// Marsaglia and Tsang's method, for a finite shape of at least 1: d (1 + c x)^3 for a normal x, with few rejections.
double drawGamma(double shape, Stream &stream) {
  const double d = shape - 1.0 / 3, c = 1 / std::sqrt(9 * d);
  while (true) {
    // The polar method. The two coordinates give independent normals, so the second serves a second attempt.
    const double p = 2 * stream.next() - 1, q = 2 * stream.next() - 1, radius = p * p + q * q;
    if (radius >= 1)
      continue;
    const double stretch = std::sqrt(-2 * std::log(radius) / radius);
    for (const double x : {p * stretch, q * stretch}) {
      const double root = 1 + c * x, v = root * root * root, u = stream.next();
      if (root > 0 && (u < 1 - 0.0331 * (x * x) * (x * x) || std::log(u) < x * x / 2 + d * (1 - v + std::log(v))))
        return d * v;
    }
  }
}

} // namespace

void redrawGamma(const View *inputs, const View *outputs, int64_t origin, Team *team) {
  const int64_t count = inputs[0].size(), key = integerOf(inputs[2]), draw = integerOf(inputs[3]);
  forRanges(team, count, count * 4, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const double shape = inputs[0].as<double>()[i];
      double value = inputs[1].as<double>()[i];
      if (!(shape > 0 && std::isfinite(shape))) {
        value = shape;
      } else if (value < 0) {
        Stream stream(key, draw, origin + i);
        const double shrink = shape < 1 ? std::pow(stream.next(), 1 / shape) : 1;
        value = drawGamma(shape < 1 ? shape + 1 : shape, stream) * shrink;
      }
      outputs[0].as<double>()[i] = value;
    }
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
