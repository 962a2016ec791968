// What the layouts that store half of a symmetric matrix share. Each entry a[i][j] with i < j is used twice:
// y[i] += a x[j] and y[j] += a x[i]. A thread keeps x and y for the rows just ahead of it in a private ring. A row is
// complete once every window up to its own has been applied. Windows are always applied in ascending order, and a
// thread that starts in the middle first applies those that reach its rows, so no sum depends on how rows are divided.

#pragma once

#include "runtime/sparse/windows.h"

#include <bit>

namespace sdlc::rt::sparse {

template <int64_t WindowRows> class RingLayout : public WindowedLayout {
public:
  RingLayout(int64_t rows, int64_t bandwidth)
      : WindowedLayout(rows, WindowRows), span(divideUp(bandwidth, WindowRows) * WindowRows) {
    reach = span + WindowRows;
    repeatedRows = span;
  }

  const int64_t span; ///< The bandwidth, rounded up to whole windows.

protected:
  template <class Element> static Element *workspaceOf(Carry &carry, int64_t elements) {
    if (const auto bytes = static_cast<int64_t>(elements * sizeof(Element)); carry.workspace.size() < bytes)
      carry.workspace = allocateStreams(bytes);
    return carry.workspace.data<Element>();
  }

  /// `enter` puts the window of rows from its argument into the ring, `apply` multiplies by that window, and `leave`
  /// copies a range of complete rows out.
  template <class Enter, class Apply, class Leave>
  SDLC_INLINE void walk(int64_t begin, int64_t end, Carry &carry, const Enter &enter, const Apply &apply,
                        const Leave &leave) const {
    int64_t next = divideUp(begin, WindowRows) * WindowRows; // The first window not yet applied.
    if (carry.row != begin) {
      next = std::max<int64_t>(begin - begin % WindowRows - span, 0);
      for (int64_t first = next; first < next + span; first += WindowRows)
        enter(first);
    }
    for (int64_t row = begin; row < end; row = std::min(next, end)) {
      for (; next <= row; next += WindowRows) {
        enter(next + span);
        apply(next);
      }
      leave(row, std::min(next, end));
    }
    carry.row = end;
  }
};

inline uint64_t foldedProduct(uint64_t left, uint64_t right) {
  const __uint128_t product = static_cast<__uint128_t>(left) * right;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

/// A fingerprint of an entry that is the negative of its mirror image's. Those of a symmetric matrix sum to zero, and
/// any other's do so with a chance of about 2^-64. It does not branch, since renumbered columns come in no order.
inline uint64_t imbalanceOf(int64_t row, int64_t column, double value) {
  constexpr uint64_t kSpread = 0xD1B54A32D192ED03;
  const uint64_t place = foldedProduct(row ^ kSpread, column ^ kSpread);
  const uint64_t print = foldedProduct(place | 1, std::bit_cast<uint64_t>(value) ^ 0x7FF5C1E3A94D6B27);
  return (print & (column - row) >> 63) - (print & (row - column) >> 63);
}

/// Packs a layout's windows in parallel, each part by `makePacker(part)`. Returns whether all rows suited it and the
/// matrix proved symmetric.
template <class MakePacker> bool packHalf(WindowedLayout &layout, const Parts &parts, const MakePacker &makePacker) {
  std::atomic<bool> suits = true;
  std::atomic<uint64_t> imbalance = 0;
  parts.run([&](int part, int64_t begin, int64_t end) {
    auto packer = makePacker(part);
    for (int64_t first = begin; first < end && suits; first += layout.windowRows)
      if (!packer.pack(first, layout.windows[first / layout.windowRows]))
        suits = false;
    layout.adopt(packer.arena, {}, 0);
    imbalance += packer.imbalance;
  });
  layout.accumulateWork();
  return suits && imbalance == 0;
}

} // namespace sdlc::rt::sparse
