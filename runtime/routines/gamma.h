// Gamma variates. It needs no C++ library, so that device code can include it.
#pragma once

#include <stdint.h> // NOLINT(modernize-deprecated-headers)

namespace sdlc::rt {

/// The numbers of one element of a draw. Its blocks count up in the draw number's top 16 bits, from 2: the first
/// attempt at a gamma variate has used two.
class GammaStream {
public:
  GammaStream(uint64_t key, uint64_t draw, uint64_t index) : key(key), draw(draw + 2 * kNextBlock), index(index) {}

  /// Uniform on (0, 1).
  double next() {
    hasSpare = !hasSpare;
    const uint64_t bits = hasSpare ? nextBlock() : spare;
    return (static_cast<double>(static_cast<int64_t>(bits >> 12)) + 0.5) * 0x1p-52;
  }

private:
  static constexpr uint64_t kNextBlock = uint64_t{1} << 48;
  static uint32_t low(uint64_t word) { return static_cast<uint32_t>(word); }

  /// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). Returns the first two words, and keeps the others.
  uint64_t nextBlock() {
    uint64_t front = index, back = draw;
    for (uint32_t round = 0; round < 10; ++round) {
      const uint64_t first = low(front) * uint64_t{0xD2511F53}, second = low(back) * uint64_t{0xCD9E8D57};
      front = second << 32 | ((second ^ front) >> 32 ^ (low(key) + round * 0x9E3779B9));
      back = first << 32 | ((first ^ back) >> 32 ^ (low(key >> 32) + round * 0xBB67AE85));
    }
    draw += kNextBlock;
    spare = back;
    return front;
  }

  uint64_t key, draw, index, spare = 0;
  bool hasSpare = false;
};

/// Marsaglia and Tsang's method, for a finite shape of at least 1: d (1 + c x)^3 for a normal x, with few rejections.
template <class Math> double drawGamma(double shape, GammaStream &stream) {
  const double d = shape - 1.0 / 3, c = 1 / __builtin_sqrt(9 * d);
  while (true) {
    // The polar method. The two coordinates give independent normals, so the second serves a second attempt.
    const double p = 2 * stream.next() - 1, q = 2 * stream.next() - 1, radius = p * p + q * q;
    if (radius >= 1)
      continue;
    const double stretch = __builtin_sqrt(-2 * Math::log(radius) / radius);
    for (int attempt = 0; attempt < 2; ++attempt) {
      const double x = (attempt == 0 ? p : q) * stretch, root = 1 + c * x, v = root * root * root, u = stream.next();
      if (root > 0 && (u < 1 - 0.0331 * (x * x) * (x * x) || Math::log(u) < x * x / 2 + d * (1 - v + Math::log(v))))
        return d * v;
    }
  }
}

/// One element of the routine `gamma`. `Math` has the functions `log` and `pow`.
template <class Math> double settleGamma(double shape, double attempt, GammaStream stream) {
  if (!(shape > 0 && __builtin_isfinite(shape)))
    return shape;
  if (!(attempt < 0))
    return attempt;
  const double shrink = shape < 1 ? Math::pow(stream.next(), 1 / shape) : 1;
  return drawGamma<Math>(shape < 1 ? shape + 1 : shape, stream) * shrink;
}

} // namespace sdlc::rt
