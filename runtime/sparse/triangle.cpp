// Half of a symmetric matrix, entry by entry. The ring holds the pairs (x[j], y[j]), so one load fetches both.

#include "runtime/sparse/rings.h"
#include "runtime/sparse/survey.h"

#include <numeric>

namespace sdlc::rt::sparse {
namespace {

constexpr int kWindow = 256;
constexpr int kLanes = 4;
/// Slots after the ring, where padding points. Their x is zero and their y is never read. There are several so that
/// successive updates do not wait for each other.
constexpr int kSinks = 16;

/// It precedes the ring slots of the slice's steps, which have an entry for each of four rows.
struct SliceHeader {
  uint32_t steps;
  uint8_t rows[kLanes];
};

/// A window's values start with its part of the main diagonal.
template <class T, class Stored, class Slot> class TriangleLayout final : public RingLayout<kWindow> {
public:
  using RingLayout::RingLayout;

  void multiply(const void *x, void *y, int64_t begin, int64_t end, Carry &carry) const override {
    if (begin < end)
      runOn(instructions,
            [&]() SDLC_INLINE_LAMBDA { run(static_cast<const T *>(x), static_cast<T *>(y), begin, end, carry); });
  }

  const int64_t slots = span + kWindow; ///< Row i lives in slot i % slots.

private:
  using Pair = Simd<T, 2>;

  SDLC_INLINE void run(const T *x, T *y, int64_t begin, int64_t end, Carry &carry) const {
    Pair *ring = workspaceOf<Pair>(carry, slots + kSinks);
    std::fill_n(ring + slots, kSinks, Pair{});
    walk(
        begin, end, carry, [&](int64_t first) SDLC_INLINE_LAMBDA { enter(x, first, ring); },
        [&](int64_t first) SDLC_INLINE_LAMBDA {
          apply(windows[first / kWindow], ring + first % slots, ring, x + std::min(first + slots, rows));
        },
        [&](int64_t first, int64_t last) SDLC_INLINE_LAMBDA { leave(ring, first, last - first, y); });
  }

  /// Adds the main diagonal's terms to complete rows.
  SDLC_INLINE void leave(const Pair *ring, int64_t first, int64_t count, T *y) const {
    const Stored *diagonal = reinterpret_cast<const Stored *>(windows[first / kWindow].values) + first % kWindow;
    const T *pairs = reinterpret_cast<const T *>(ring + first % slots);
    for (int64_t index = 0; index < count; ++index) {
      const bool present =
          std::bit_cast<Bits<Stored>>(diagonal[index]) != std::bit_cast<Bits<Stored>>(kPadding<Stored>);
      const T own = pairs[2 * index];
      y[first + index] = pairs[2 * index + 1] + diagonal[index] * (present ? own : 0);
    }
  }

  SDLC_INLINE void enter(const T *x, int64_t first, Pair *ring) const {
    T *pairs = reinterpret_cast<T *>(ring + first % slots);
    const int64_t count = std::min<int64_t>(kWindow, rows - first);
    for (int64_t index = 0; index < count; ++index) {
      pairs[2 * index] = x[first + index];
      pairs[2 * index + 1] = 0;
    }
    if (count > 0)
      std::fill(pairs + 2 * count, pairs + 2 * kWindow, 0);
  }

  /// Finite values times zero leave the x lanes as they are.
  SDLC_INLINE static void apply(const Window &window, Pair *own, Pair *ring, const T *upcomingX) {
    const Stored *values = reinterpret_cast<const Stored *>(window.values) + kWindow;
    const char *indices = window.indices;
    for (int64_t slice = window.slices; slice > 0; --slice) {
      const auto header = read<SliceHeader>(indices);
      indices += sizeof header;
      prefetch(indices);
      // The next window's x, and the stretch of its values that the prefetches below leap over.
      prefetch(upcomingX, (window.slices - slice) * kLanes * sizeof(T));
      prefetch((&window)[1].values, kPrefetchBytes + (window.slices - slice) * kLanes * sizeof(Stored));
      Pair sources[kLanes];
      Pair sums[kLanes] = {};
#pragma GCC unroll 4
      for (int lane = 0; lane < kLanes; ++lane)
        sources[lane] = Pair{0, own[header.rows[lane]][0]};
      auto upcoming = read<std::array<uint64_t, sizeof(Slot) / 2>>(indices);
#pragma GCC unroll 1
      for (uint32_t step = header.steps; step > 0; --step) {
        prefetch(values);
        const auto at = readIndices<Slot>(&upcoming);
        indices += kLanes * sizeof(Slot);
        upcoming = read<decltype(upcoming)>(indices);
#pragma GCC unroll 4
        for (int lane = 0; lane < kLanes; ++lane) {
          const T value = values[lane];
          Pair &slot = ring[at[lane]];
          const Pair pair = slot;
          sums[lane] += value * pair;
          slot = pair + value * sources[lane];
        }
        values += kLanes;
      }
#pragma GCC unroll 4
      for (int lane = 0; lane < kLanes; ++lane)
        own[header.rows[lane]] += Pair{0, sums[lane][0]};
    }
  }
};

template <class T, class Stored, class Slot> class TrianglePacker {
public:
  using Result = TriangleLayout<T, Stored, Slot>;

  TrianglePacker(const Matrix<T> &matrix, const Ordering *ordering, const Result &layout, int part)
      : arena(layout.arenaOf(part)), reader(matrix, ordering), layout(layout) {}

  /// Returns false if the rows do not suit this layout.
  bool pack(int64_t first, Window &window) {
    if (!keepUpper(first) || !assignSlots(first))
      return false;
    window = fill();
    return true;
  }

  WindowArena arena;
  uint64_t imbalance = 0;

private:
  bool keepUpper(int64_t first) {
    const std::span<Row<T>> rows = reader.read(first, kWindow);
    if (std::ranges::max(rows, {}, &Row<T>::length).length > kLongRow)
      return false;
    if (std::ssize(upperSlots) <= reader.entries) {
      upperSlots.resize(reader.entries + 1);
      upperValues.resize(reader.entries + 1);
    }
    int32_t *columnsOut = upperSlots.data();
    Stored *valuesOut = upperValues.data();
    uint64_t sum = 0;
    int32_t kept = 0;
    for (int number = 0; number < kWindow; ++number) {
      const Row<T> row = rows[number];
      const int64_t own = first + number;
      int32_t onDiagonal = -1;
      starts[number] = kept;
      // Renumbered columns come in no order, so this does not branch on them.
      for (int32_t entry = 0; entry < row.length; ++entry) {
        const int64_t column = row.columns[entry];
        const T value = notPadding(row.values[entry]);
        const int64_t upper = (own - column) >> 63;
        columnsOut[kept] = static_cast<int32_t>(column);
        valuesOut[kept] = static_cast<Stored>(value);
        kept -= static_cast<int32_t>(upper);
        onDiagonal = column == own ? entry : onDiagonal;
        sum += imbalanceOf(own, column, value);
      }
      lengths[number] = kept - starts[number];
      diagonal[number] = onDiagonal < 0 ? kPadding<Stored> : static_cast<Stored>(notPadding(row.values[onDiagonal]));
    }
    imbalance += sum;
    return true;
  }

  /// Returns false if an upper entry is not finite or lies beyond the ring.
  bool assignSlots(int64_t first) {
    const auto slots = static_cast<uint32_t>(layout.slots);
    const auto firstSlot = static_cast<uint32_t>(first % slots);
    const int32_t count = starts.back() + lengths.back();
    int suits = 1;
    for (int32_t &column : std::span(upperSlots.data(), count)) {
      const uint32_t distance = column - static_cast<uint32_t>(first);
      const uint32_t slot = firstSlot + distance;
      suits &= static_cast<int>(distance < slots);
      column = static_cast<int32_t>(slot < slots ? slot : slot - slots);
    }
    for (const Stored value : std::span(upperValues.data(), count))
      suits &= static_cast<int>(value * 0 == 0);
    return suits != 0;
  }

  Window fill() {
    std::array<uint8_t, kWindow> numbers;
    std::array<uint8_t, kWindow> sorted;
    std::iota(numbers.begin(), numbers.end(), 0);
    sortRows(numbers, lengths.data(), sorted.data());
    int64_t slices = 0;
    int64_t places = 0;
    for (; slices < kWindow / kLanes && lengths[sorted[slices * kLanes]] > 0; ++slices)
      places += lengths[sorted[slices * kLanes]] * kLanes;

    Window window =
        arena.take((kWindow + places) * sizeof(Stored), slices * sizeof(SliceHeader) + places * sizeof(Slot));
    window.slices = slices;
    window.workBefore = places + kWindow * Matrix<T>::kRowWork;
    Stored *values = std::ranges::copy(diagonal, reinterpret_cast<Stored *>(window.values)).out;
    char *indices = window.indices;
    for (int64_t slice = 0; slice < slices; ++slice) {
      const uint8_t *rows = &sorted[slice * kLanes];
      const int32_t steps = lengths[rows[0]];
      write(indices, SliceHeader{static_cast<uint32_t>(steps), {rows[0], rows[1], rows[2], rows[3]}});
      auto *slots = reinterpret_cast<Slot *>(indices + sizeof(SliceHeader));
      for (int lane = 0; lane < kLanes; ++lane) {
        const int32_t start = starts[rows[lane]];
        const int32_t length = lengths[rows[lane]];
        for (int32_t step = 0; step < steps; ++step) {
          const int32_t place = step * kLanes + lane;
          slots[place] = static_cast<Slot>(step < length ? upperSlots[start + step] : layout.slots + place % kSinks);
          values[place] = step < length ? upperValues[start + step] : 0;
        }
      }
      values += steps * kLanes;
      indices = reinterpret_cast<char *>(slots + steps * kLanes);
    }
    return window;
  }

  WindowReader<T> reader;
  const Result &layout;

  // The current window's entries on and above the diagonal.
  std::array<Stored, kWindow> diagonal;
  std::array<int32_t, kWindow> starts;
  std::array<int32_t, kWindow> lengths;
  std::vector<int32_t> upperSlots; ///< Columns, until slots are assigned.
  std::vector<Stored> upperValues;
};

template <class T, class Stored, class Slot>
std::unique_ptr<Layout> packAs(const Matrix<T> &matrix, const Ordering *ordering, int64_t span, Team &team) {
  auto layout = std::make_unique<TriangleLayout<T, Stored, Slot>>(matrix.rows, span);
  const Parts parts = windowParts(matrix, ordering, kWindow, team);
  const int64_t places = matrix.entries() * 5 / 8 + matrix.rows;
  layout->reserve(parts.size(), places * sizeof(Stored), places * sizeof(Slot));
  if (!packHalf(*layout, parts,
                [&](int part) { return TrianglePacker<T, Stored, Slot>(matrix, ordering, *layout, part); }))
    return nullptr;
  insert(layout->storage, Storage::Triangle);
  if (sizeof(Stored) < sizeof(T))
    insert(layout->storage, Storage::NarrowValues);
  if (sizeof(Slot) > sizeof(uint16_t))
    insert(layout->storage, Storage::WideIndices);
  return layout;
}

template <class T, class Stored>
std::unique_ptr<Layout> packWithValues(const Matrix<T> &matrix, const Ordering *ordering, int64_t span, Team &team) {
  return span + kWindow + kSinks <= 1 << 16 ? packAs<T, Stored, uint16_t>(matrix, ordering, span, team)
                                            : packAs<T, Stored, uint32_t>(matrix, ordering, span, team);
}

} // namespace

template <class T>
std::unique_ptr<Layout> packTriangle(const Matrix<T> &matrix, const Ordering *ordering, int64_t reach, Team &team) {
  const int64_t span = divideUp(reach, kWindow) * kWindow;
  return canNarrow(matrix, team) ? packWithValues<T, float>(matrix, ordering, span, team)
                                 : packWithValues<T, T>(matrix, ordering, span, team);
}

template std::unique_ptr<Layout> packTriangle(const Matrix<float> &, const Ordering *, int64_t, Team &);
template std::unique_ptr<Layout> packTriangle(const Matrix<double> &, const Ordering *, int64_t, Team &);

} // namespace sdlc::rt::sparse
