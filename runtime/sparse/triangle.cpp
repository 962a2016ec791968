// Each entry a[i][j] with i < j is stored once and used twice: y[i] += a x[j] and y[j] += a x[i]. A thread keeps the
// pairs (x[j], y[j]) of the rows just ahead of it in a private ring, so one load fetches both. A row is complete once
// every window up to its own has been applied. Windows are always applied in ascending order, and a thread that starts
// in the middle first applies those that reach its rows, so no sum depends on how the rows are divided.

#include "runtime/sparse/survey.h"
#include "runtime/sparse/windows.h"

#include <bit>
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
template <class T, class Stored, class Slot> class TriangleLayout final : public WindowedLayout {
public:
  /// `span` is the bandwidth, rounded up to whole windows.
  TriangleLayout(int64_t rows, int64_t span) : WindowedLayout(rows, kWindow), span(span), slots(span + kWindow) {}

  void multiply(const void *x, void *y, int64_t begin, int64_t end, Carry &carry) const override {
    if (begin < end)
      runOn(instructions,
            [&]() SDLC_INLINE { run(static_cast<const T *>(x), static_cast<T *>(y), begin, end, carry); });
  }

  const int64_t span;
  const int64_t slots; ///< Row i lives in slot i % slots.

private:
  using Pair = Vector<T, 2>;

  SDLC_INLINE void run(const T *x, T *y, int64_t begin, int64_t end, Carry &carry) const {
    int64_t next = divideUp(begin, kWindow) * kWindow; // The first window not yet applied.
    if (carry.row != begin) {
      const auto ringBytes = static_cast<int64_t>((slots + kSinks) * sizeof(Pair));
      if (carry.workspace.size() < ringBytes)
        carry.workspace = allocateStreams(ringBytes);
      std::fill_n(carry.workspace.data<Pair>() + slots, kSinks, Pair{});
      next = std::max<int64_t>(begin - begin % kWindow - span, 0);
      for (int64_t first = next; first < next + span; first += kWindow)
        enter(x, first, carry.workspace.data<Pair>());
    }
    Pair *ring = carry.workspace.data<Pair>();
    for (int64_t row = begin; row < end;) {
      for (; next <= row; next += kWindow) {
        enter(x, next + span, ring);
        apply(windows[next / kWindow], ring + next % slots, ring, x + std::min(next + span + kWindow, rows));
      }
      const int64_t count = std::min(next, end) - row;
      const Stored *diagonal = reinterpret_cast<const Stored *>(windows[row / kWindow].values) + row % kWindow;
      const T *pairs = reinterpret_cast<const T *>(ring + row % slots);
      for (int64_t index = 0; index < count; ++index) {
        const bool present =
            std::bit_cast<Bits<Stored>>(diagonal[index]) != std::bit_cast<Bits<Stored>>(kPadding<Stored>);
        const T own = pairs[2 * index];
        y[row + index] = pairs[2 * index + 1] + diagonal[index] * (present ? own : 0);
      }
      row += count;
    }
    carry.row = end;
  }

  /// Puts the window of rows from `first` into the ring.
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
#pragma GCC unroll 1
      for (uint32_t step = header.steps; step > 0; --step) {
        prefetch(values);
#pragma GCC unroll 4
        for (int lane = 0; lane < kLanes; ++lane) {
          const T value = values[lane];
          Pair &slot = ring[read<Slot>(indices + lane * sizeof(Slot))];
          const Pair pair = slot;
          sums[lane] += value * pair;
          slot = pair + value * sources[lane];
        }
        values += kLanes;
        indices += kLanes * sizeof(Slot);
      }
#pragma GCC unroll 4
      for (int lane = 0; lane < kLanes; ++lane)
        own[header.rows[lane]] += Pair{0, sums[lane][0]};
    }
  }
};

uint64_t foldedProduct(uint64_t left, uint64_t right) {
  const __uint128_t product = static_cast<__uint128_t>(left) * right;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

/// The same for an entry and its mirror image.
uint64_t fingerprint(uint64_t row, uint64_t column, double value) {
  constexpr uint64_t kSpread = 0xD1B54A32D192ED03;
  const uint64_t place = foldedProduct(row ^ kSpread, column ^ kSpread);
  return foldedProduct(place | 1, std::bit_cast<uint64_t>(value) ^ 0x7FF5C1E3A94D6B27);
}

template <class T, class Stored, class Slot> class TrianglePacker {
public:
  using Result = TriangleLayout<T, Stored, Slot>;

  TrianglePacker(const Matrix<T> &matrix, const Ordering *ordering, Result &layout, int part)
      : reader(matrix, ordering), layout(layout), arena(layout.arenaOf(part)) {}

  /// Returns false if the rows do not suit this layout.
  bool pack(int64_t begin, int64_t end) {
    for (int64_t first = begin; first < end; first += kWindow) {
      if (!keepUpper(first) || !assignSlots(first))
        return false;
      layout.windows[first / kWindow] = fill();
    }
    layout.adopt(arena, {}, layout.span + kWindow);
    return true;
  }

  /// The fingerprints of the lower entries minus those of the upper. A symmetric matrix's parts sum to zero, and any
  /// other's do so with a chance of about 2^-64.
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
        sum += (fingerprint(own, column, value) ^ upper) - upper;
      }
      lengths[number] = kept - starts[number];
      diagonal[number] = kPadding<Stored>;
      if (onDiagonal >= 0) {
        const T value = notPadding(row.values[onDiagonal]);
        diagonal[number] = static_cast<Stored>(value);
        sum -= fingerprint(own, own, value);
      }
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
      suits &= static_cast<int>(value - value == 0);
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
  Result &layout;
  WindowArena arena;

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
  std::atomic<bool> suits = true;
  std::atomic<uint64_t> imbalance = 0;
  const Parts parts = windowParts(matrix, ordering, kWindow, team);
  const int64_t places = matrix.entries() * 5 / 8 + matrix.rows;
  layout->reserve(parts.size(), places * sizeof(Stored), places * sizeof(Slot));
  parts.run([&](int part, int64_t begin, int64_t end) {
    TrianglePacker<T, Stored, Slot> packer(matrix, ordering, *layout, part);
    if (!packer.pack(begin, end))
      suits = false;
    imbalance += packer.imbalance;
  });
  if (!suits || imbalance != 0)
    return nullptr;
  layout->accumulateWork();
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
