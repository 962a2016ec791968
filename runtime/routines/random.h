#pragma once

#include "runtime/routines/routine.h"

#include <bit>
#include <utility>

namespace sdlc::rt {

/// The routine `gamma` on a block whose first element has the position `origin` in the draw.
void redrawGamma(const View *inputs, const View *outputs, int64_t origin, Team *team);

/// The integers 0, 1, 2, ... as an array in which only the places that were touched take memory.
class SparseIota {
public:
  explicit SparseIota(int64_t touches)
      : bits(static_cast<int>(std::bit_width(static_cast<uint64_t>(2 * touches)))), slots(int64_t{1} << bits) {
    std::fill_n(slots.data(), int64_t{1} << bits, Slot{-1, 0});
  }

  int64_t get(int64_t place) const {
    const Slot &slot = find(place);
    return slot.place < 0 ? place : slot.value;
  }
  int64_t exchange(int64_t place, int64_t value) {
    const Slot old = std::exchange(find(place), Slot{place, value});
    return old.place < 0 ? place : old.value;
  }

private:
  struct Slot {
    int64_t place, value;
  };

  Slot &find(int64_t place) const {
    auto at = static_cast<int64_t>(static_cast<uint64_t>(place) * 0x9E3779B97F4A7C15 >> (64 - bits));
    while (slots[at].place >= 0 && slots[at].place != place)
      at = (at + 1) & ((int64_t{1} << bits) - 1);
    return slots[at];
  }

  int bits;
  Scratch<Slot> slots;
};

} // namespace sdlc::rt
