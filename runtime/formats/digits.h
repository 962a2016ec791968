#pragma once

// Plainly spelled numbers, read eight digits at a time. A loop over digits mispredicts a branch at the end of each run
// of them, which takes longer than all the arithmetic.

#include "runtime/formats/numbers.h"

#include <fast_float/fast_float.h>

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace sdlc::formats {

static_assert(std::endian::native == std::endian::little);

/// Any 19 digits fit 64 bits.
constexpr auto kPowersOfTen = [] {
  std::array<uint64_t, 20> powers{1};
  for (size_t k = 1; k < powers.size(); ++k)
    powers[k] = 10 * powers[k - 1];
  return powers;
}();

/// The digits at the start of eight bytes.
struct Digits {
  explicit Digits(const char *p) {
    constexpr uint64_t kEachByte = 0x0101010101010101;
    std::memcpy(&bytes, p, sizeof(bytes));
    bytes ^= '0' * kEachByte;
    // Adding 118 sets the top bit of a byte over 9. A carry spoils only the bytes after such a one.
    count = std::countr_zero(((bytes + 118 * kEachByte) | bytes) & 128 * kEachByte) / 8;
  }

  uint64_t value() const {
    uint64_t lanes = bytes << (32 - 4 * count) << (32 - 4 * count); // Zeros now lead. One shift could not be by 64.
    lanes = (lanes * 10 + (lanes >> 8)) & 0x00FF00FF00FF00FF;
    lanes = (lanes * 100 + (lanes >> 16)) & 0x0000FFFF0000FFFF;
    return (lanes * 10000 + (lanes >> 32)) & 0xFFFFFFFF;
  }

  uint64_t bytes;
  int count;
};

/// Reads up to 18 digits. `end[-1]` is '\n'.
inline const char *scanDigits(const char *p, const char *end, int64_t &value) {
  if (end - p >= 8) {
    if (const Digits digits(p); digits.count < 8) {
      value = static_cast<int64_t>(digits.value());
      return p + digits.count;
    }
  }
  value = 0;
  for (int count = 0; count < 18 && isDigit(*p); ++count)
    value = value * 10 + (*p++ - '0');
  return p;
}

/// Stores a number such as -12.5e-3, correctly rounded, and returns its end. Returns null, leaving it to fast_float, if
/// it has more than 7 digits before the mark or 19 in all, overflows, is spelled otherwise, or is near `end`.
template <class T>
[[gnu::always_inline]] inline const char *scanShortReal(const char *p, const char *end, char decimalMark, T &result) {
  if (end - p < 40)
    return nullptr;
  const bool negative = *p == '-';
  p += negative ? 1 : 0;
  const Digits whole(p);
  if (whole.count == 0 || whole.count == 8)
    return nullptr;
  p += whole.count;
  uint64_t mantissa = whole.value();
  static constexpr std::array<T, 2> kSigns{1, -1};
  const auto startsExponent = [](char c) { return (c | 0x20) == 'e'; };
  if (*p != decimalMark && !startsExponent(*p)) {
    result = kSigns[negative] * static_cast<T>(static_cast<int32_t>(mantissa));
    return p;
  }

  int decimals = 0;
  if (*p == decimalMark) {
    Digits first(p + 1), second(p + 9), third(p + 17);
    second.count &= -(first.count / 8);
    third.count &= -(second.count / 8);
    decimals = first.count + second.count + third.count;
    if (decimals + (mantissa != 0 ? whole.count : 0) > 19)
      return nullptr;
    for (const Digits &part : {first, second, third})
      mantissa = mantissa * kPowersOfTen[part.count] + part.value();
    p += 1 + decimals;
  }
  int64_t exponent = -decimals;
  if (startsExponent(*p)) {
    const bool down = p[1] == '-';
    p += down || p[1] == '+' ? 2 : 1;
    const char *start = p;
    int power = 0;
    for (; isDigit(*p) && p - start < 4; ++p)
      power = 10 * power + (*p - '0');
    if (p == start || p - start == 4)
      return nullptr;
    exponent += down ? -power : power;
  } else if (whole.count + decimals <= std::numeric_limits<T>::digits10) {
    // Both operands are exact, so the quotient is rounded once.
    result = kSigns[negative] * static_cast<T>(static_cast<int64_t>(mantissa)) /
             static_cast<T>(static_cast<int64_t>(kPowersOfTen[decimals]));
    return p;
  }
  using Format = fast_float::binary_format<T>;
  const fast_float::adjusted_mantissa binary = fast_float::compute_float<Format>(exponent, mantissa);
  if (binary.power2 < 0 || binary.power2 == Format::infinite_power())
    return nullptr;
  fast_float::to_float(negative, binary, result);
  return p;
}

} // namespace sdlc::formats
