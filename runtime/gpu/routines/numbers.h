// Arrays whose element type is known only at run time. The routines are bound by memory, and all threads take the same
// branch, so one kernel for all types is as fast as five, and a fifth of the code. Device code includes this too.
#pragma once

#include <stdint.h> // NOLINT(modernize-deprecated-headers): device code has no C++ library.

namespace sdlc::rt::gpu {

template <class T> constexpr T lesser(T a, T b) { return b < a ? b : a; }
template <class T> constexpr T greater(T a, T b) { return a < b ? b : a; }

/// How many shares of `size` it takes to hold `count`.
constexpr int64_t sharesOf(int64_t count, int64_t size) { return (count + size - 1) / size; }
/// Where a part starts, of `parts` whose sizes differ by at most 1.
constexpr int64_t startOfPart(int64_t count, int64_t parts, int64_t part) {
  return count / parts * part + lesser(part, count % parts);
}
/// The least b for which 2^b is at least `count`.
constexpr int ceilLog2(int64_t count) { return count <= 1 ? 0 : 64 - __builtin_clzll(count - 1); }

/// The bits of a double, or else an integer that wraps around.
using Word = uint64_t;
constexpr Word wordOf(double value) { return __builtin_bit_cast(Word, value); }
constexpr double realOf(Word word) { return __builtin_bit_cast(double, word); }

struct Numbers {
  void *data;
  int32_t bytes;
  bool real;

  /// Calls `function` with a pointer to unsigned integers of the elements' size. Loads within one call can overlap.
  template <class Function> [[gnu::always_inline]] auto withBits(Function function) const {
    if (bytes == 8)
      return function(static_cast<uint64_t *>(data));
    return bytes == 4 ? function(static_cast<uint32_t *>(data)) : function(static_cast<uint8_t *>(data));
  }
  uint64_t bits(int64_t i) const {
    return withBits([&](auto *elements) -> uint64_t { return elements[i]; });
  }
  void setBits(int64_t i, uint64_t bits) const {
    withBits([&](auto *elements) { elements[i] = bits; });
  }

  Word widen(uint64_t bits) const {
    const auto low = static_cast<int32_t>(bits);
    return bytes != 4 ? bits : real ? wordOf(__builtin_bit_cast(float, low)) : static_cast<Word>(int64_t{low});
  }
  Word word(int64_t i) const { return widen(bits(i)); }
  void setWord(int64_t i, Word word) const {
    if (real && bytes == 4)
      word = __builtin_bit_cast(uint32_t, static_cast<float>(realOf(word)));
    setBits(i, bytes == 1 ? word & 1 : word);
  }

  /// Room for the Words of such elements.
  Numbers widened(Word *words = nullptr) const { return {words, sizeof(Word), real}; }
};

/// In the dialect's order.
enum class Combiner : int32_t { Assign, Add, Mul, Min, Max };

struct Combining {
  Combiner combiner;
  bool real;

  Word operator()(Word old, Word value) const {
    const double x = realOf(old), y = realOf(value);
    switch (combiner) {
    case Combiner::Assign:
      return value;
    case Combiner::Add:
      return real ? wordOf(x + y) : old + value;
    case Combiner::Mul:
      return real ? wordOf(x * y) : old * value;
    default:
      if (real && (__builtin_isnan(x) || __builtin_isnan(y)))
        return wordOf(x + y);
      const bool less = real ? y < x : static_cast<int64_t>(value) < static_cast<int64_t>(old);
      return less == (combiner == Combiner::Min) ? value : old;
    }
  }

  /// Assignment has none.
  Word identity() const {
    switch (combiner) {
    case Combiner::Mul:
      return real ? wordOf(1) : 1;
    case Combiner::Min:
      return real ? wordOf(__builtin_inf()) : INT64_MAX;
    case Combiner::Max:
      return real ? wordOf(-__builtin_inf()) : INT64_MIN;
    default:
      return real ? wordOf(-0.0) : 0;
    }
  }
};

} // namespace sdlc::rt::gpu
