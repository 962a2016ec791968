#pragma once

#include <array>
#include <cstdint>

namespace sdlc::rt::sparse {

/// Numbers a few distinct keys in order of first appearance.
class Numbering {
public:
  static constexpr int kCapacity = 512;

  Numbering() { table.fill(kVacant); }
  int size() const { return count; }
  int64_t key(int number) const { return keys[number]; }

  /// There must be room for one more.
  int numberOf(int64_t key) {
    auto place = static_cast<unsigned>(static_cast<uint64_t>(key) * 0x9E3779B97F4A7C15 >> (64 - kPlaceBits));
    for (; table[place] != kVacant; place = (place + 1) % table.size())
      if (keys[table[place]] == key)
        return table[place];
    table[place] = static_cast<int16_t>(count);
    places[count] = static_cast<int16_t>(place);
    keys[count] = key;
    return count++;
  }

  void clear() {
    for (int number = 0; number < count; ++number)
      table[places[number]] = kVacant;
    count = 0;
  }

private:
  static constexpr int kPlaceBits = 11;
  static constexpr int16_t kVacant = -1;
  int count = 0;
  std::array<int16_t, 1 << kPlaceBits> table;
  std::array<int16_t, kCapacity> places;
  std::array<int64_t, kCapacity> keys;
};

} // namespace sdlc::rt::sparse
