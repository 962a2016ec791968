#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <vector>

namespace sdlc::generator {

/// Seeded choices. The standard fixes this engine's stream but not its distributions, so none is used.
class Dice {
public:
  explicit Dice(uint64_t seed) : engine(seed) {}

  uint64_t bits() { return engine(); }
  /// Both ends are included.
  int between(int64_t low, int64_t high) { return static_cast<int>(low + engine() % (high - low + 1)); }
  int below(size_t count) { return static_cast<int>(engine() % count); }
  bool percent(int chance) { return below(100) < chance; }

  template <class T> T among(std::initializer_list<T> choices) { return choices.begin()[below(choices.size())]; }
  template <class T> T among(const std::vector<T> &choices) { return choices[below(choices.size())]; }

  std::vector<int> permutation(size_t count) {
    std::vector<int> order(count);
    for (size_t k = 0; k < count; ++k) {
      order[k] = static_cast<int>(k);
      std::swap(order[k], order[below(k + 1)]);
    }
    return order;
  }

private:
  std::mt19937_64 engine;
};

} // namespace sdlc::generator
