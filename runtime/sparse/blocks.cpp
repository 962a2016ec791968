// Half of a symmetric matrix in small dense blocks. Adjacent rows form nodes, as the unknowns at a mesh point do, and a
// block joins two nodes. A node's slot in the ring is a vector of its x followed by a vector of its y.

#include "runtime/sparse/rings.h"
#include "runtime/sparse/survey.h"

namespace sdlc::rt::sparse {
namespace {

/// No node crosses a window's end, so this is a multiple of the usual numbers of unknowns at a point.
constexpr int kWindow = 96;

/// Estimated cycles for a block, and for a node beyond its blocks.
constexpr int64_t blockCost(int width) { return width == 2 ? 4 : 5; }
constexpr int64_t nodeCost(int width) { return 7 * int64_t{width}; }

/// For each node, a window's indices hold the number of its blocks and then their slots. The diagonal block is first.
template <class T, int Width> class BlockLayout final : public RingLayout<kWindow> {
public:
  /// With a width of three, the fourth lane holds the next row's value, and its sums are dropped.
  static constexpr int kLanes = std::bit_ceil<unsigned>(Width);
  static constexpr int kSlot = 2 * kLanes;
  static constexpr int kBlock = Width * Width;

  using RingLayout::RingLayout;

  void multiply(const void *x, void *y, int64_t begin, int64_t end, Carry &carry) const override {
    if (begin < end)
      runOn(instructions,
            [&]() SDLC_INLINE_LAMBDA { run(static_cast<const T *>(x), static_cast<T *>(y), begin, end, carry); });
  }

  int64_t slots = 0;
  Memory places; ///< Where each row's x lies in the ring, as uint32_t.

private:
  using Lanes = Simd<T, kLanes>;

  SDLC_INLINE void run(const T *x, T *y, int64_t begin, int64_t end, Carry &carry) const {
    T *ring = workspaceOf<T>(carry, slots * kSlot);
    const uint32_t *place = places.data<uint32_t>();
    if (carry.row != begin) {
      std::fill_n(ring, slots * kSlot, 0);
      carry.allFinite = true;
    }
    const auto enter = [&](int64_t first) SDLC_INLINE_LAMBDA {
      const int64_t last = std::min(first + kWindow, rows);
      int finite = 1;
#pragma clang loop vectorize_width(4) interleave_count(1)
      for (int64_t row = first; row < last; ++row)
        finite &= static_cast<int>(x[row] * 0 == 0);
      carry.allFinite &= finite != 0;
#pragma GCC unroll 4
      for (int64_t row = first; row < last; ++row) {
        ring[place[row]] = x[row];
        ring[place[row] + size_t{kLanes}] = 0;
      }
    };
    const auto apply = [&](int64_t first) SDLC_INLINE_LAMBDA {
      const Window &window = windows[first / kWindow];
      if (!carry.allFinite)
        multiplyBy<Pass::Careful>(window, ring);
      else if (isStreamed())
        multiplyBy<Pass::Streamed>(window, ring);
      else
        multiplyBy<Pass::Cached>(window, ring);
    };
    const auto leave = [&](int64_t first, int64_t last) SDLC_INLINE_LAMBDA {
#pragma GCC unroll 4
      for (int64_t row = first; row < last; ++row)
        y[row] = ring[place[row] + size_t{kLanes}];
    };
    walk(begin, end, carry, enter, apply, leave);
  }

  template <Pass pass> SDLC_INLINE static void multiplyBy(const Window &window, T *ring) {
    const auto *values = reinterpret_cast<const T *>(window.values);
    const auto *indices = reinterpret_cast<const uint32_t *>(window.indices);
    for (int64_t node = window.slices; node > 0; --node) {
      const uint32_t *last = indices + 1 + indices[0];
      T *own = ring + indices[1];
      Lanes sums[Width];
      Lanes sources[Width];
#pragma GCC unroll 3
      for (int row = 0; row < Width; ++row) {
        sums[row] = addProduct<pass>(Lanes{}, read<Lanes>(values + row * Width), read<Lanes>(own));
        sources[row] = own[row] - Lanes{};
      }
      if constexpr (pass == Pass::Streamed) {
        prefetch(indices);
        prefetchLines<kBlock>(values);
      }
      values += kBlock;
#pragma GCC unroll 1
      for (indices += 2; indices != last; ++indices, values += kBlock) {
        if constexpr (pass == Pass::Streamed)
          prefetchLines<kBlock>(values);
        T *slot = ring + *indices;
        const auto operands = read<Lanes>(slot);
        auto results = read<Lanes>(slot + kLanes);
#pragma GCC unroll 3
        for (int row = 0; row < Width; ++row) {
          const auto entries = read<Lanes>(values + row * Width);
          sums[row] = addProduct<pass>(sums[row], entries, operands);
          results = addProduct<pass>(results, entries, sources[row]);
        }
        write(slot + kLanes, results);
      }
      write(own + kLanes, read<Lanes>(own + kLanes) + sumEach(sums));
    }
  }

  /// Lane k of the result is the sum of the first `Width` lanes of `sums[k]`.
  SDLC_INLINE static Lanes sumEach(const Lanes *sums) {
    if constexpr (Width == 2) {
      return __builtin_shufflevector(sums[0], sums[1], 0, 2) + __builtin_shufflevector(sums[0], sums[1], 1, 3);
    } else {
      const Lanes even = __builtin_shufflevector(sums[0], sums[1], 0, 4, 2, 6);
      const Lanes odd = __builtin_shufflevector(sums[0], sums[1], 1, 5, 3, 7);
      const Lanes second = __builtin_shufflevector(sums[2], sums[2], 1, 1, 3, 3);
      return __builtin_shufflevector(even + odd, sums[2] + second, 0, 1, 4, 5) +
             __builtin_shufflevector(even, sums[2], 2, 3, 6, 7);
    }
  }
};

/// Cuts the rows into nodes, and gives each a slot that no other uses within the bandwidth. A node has `Width` rows,
/// unless that many rows of one pattern start sooner: points with fewer unknowns then do not misalign all that follow.
template <class T, int Width>
bool placeRows(BlockLayout<T, Width> &layout, const Matrix<T> &matrix, const Ordering *ordering, const Parts &parts) {
  constexpr int kSlot = BlockLayout<T, Width>::kSlot;
  layout.places = allocate<uint32_t>(matrix.rows);
  layout.bytes += layout.places.size();
  auto *places = layout.places.template data<uint32_t>();
  const int32_t *order = ordering != nullptr ? ordering->order.data<int32_t>() : nullptr;
  const auto outline = [&](int64_t row) -> std::array<int64_t, 3> {
    row = order != nullptr ? order[row] : row;
    if (matrix.length(row) == 0)
      return {};
    return {matrix.length(row), matrix.indices[matrix.offsets[row]], matrix.indices[matrix.ends[row] - 1]};
  };

  const int64_t windows = divideUp(matrix.rows, kWindow);
  std::vector<int64_t> nodesBefore(windows + 1);
  parts.run([&](int, int64_t begin, int64_t end) {
    for (int64_t first = begin; first < end; first += kWindow) {
      const auto count = static_cast<int>(std::min<int64_t>(kWindow, end - first));
      std::array<int, kWindow> alike; // How many rows, from each, have its outline.
      std::array<int64_t, 3> next{-1};
      for (int number = count - 1; number >= 0; --number) {
        const auto own = outline(first + number);
        alike[number] = own == std::exchange(next, own) ? alike[number + 1] + 1 : 1;
      }
      int node = -1;
      for (int number = 0, lane = Width; number < count; ++number, ++lane) {
        if (lane == Width || (alike[number] >= Width && alike[number - 1] == 1)) {
          ++node;
          lane = 0;
        }
        places[first + number] = node * kSlot + lane;
      }
      nodesBefore[first / kWindow + 1] = node + 1;
    }
  });
  for (int64_t window = 1; window <= windows; ++window) {
    nodesBefore[window] += nodesBefore[window - 1];
    const int64_t oldest = std::max<int64_t>(window - 1 - layout.span / kWindow, 0);
    layout.slots = std::max(layout.slots, nodesBefore[window] - nodesBefore[oldest]);
  }

  const int64_t ringSize = layout.slots * kSlot;
  parts.run([&](int, int64_t begin, int64_t end) {
    for (int64_t first = begin; first < end; first += kWindow) {
      const int64_t start = nodesBefore[first / kWindow] * kSlot % ringSize;
      for (uint32_t &place : std::span(places + first, std::min<int64_t>(kWindow, end - first)))
        place = static_cast<uint32_t>(start + place - (start + place < ringSize ? 0 : ringSize));
    }
  });
  return ringSize <= std::numeric_limits<uint32_t>::max();
}

template <class T, int Width> class BlockPacker {
public:
  using Result = BlockLayout<T, Width>;

  BlockPacker(const Matrix<T> &matrix, const Ordering *ordering, const Result &layout, int part, int64_t mostWork)
      : arena(layout.arenaOf(part)), reader(matrix, ordering), layout(layout),
        places(layout.places.template data<uint32_t>()), blockOfSlot(layout.slots, -1), workLeft(mostWork) {}

  /// Returns false if an entry lies beyond the ring, a row is long, or the blocks have proved too empty.
  bool pack(int64_t first, Window &window) {
    const std::span<Row<T>> rows = reader.read(first, std::min<int64_t>(kWindow, layout.rows - first));
    if (std::ranges::max(rows, {}, &Row<T>::length).length > kLongRow)
      return false;
    values.clear();
    indices.clear();
    blocksBefore = blocks;
    int64_t nodes = 0;
    for (size_t number = 0; number < rows.size(); ++nodes) {
      size_t count = 1;
      while (number + count < rows.size() && places[first + number + count] % kSlot != 0)
        ++count;
      if (!addNode(first + number, rows.subspan(number, count), first + layout.reach))
        return false;
      number += count;
    }

    window = arena.take(values.size() * sizeof(T), indices.size() * sizeof(uint32_t));
    *std::ranges::copy(values, reinterpret_cast<T *>(window.values)).out = kPadding<T>;
    std::ranges::copy(indices, reinterpret_cast<uint32_t *>(window.indices));
    window.slices = nodes;
    window.workBefore = (blocks - blocksBefore) * blockCost(Width) + nodes * nodeCost(Width);
    workLeft -= window.workBefore;
    return workLeft >= 0;
  }

  WindowArena arena;
  uint64_t imbalance = 0;

private:
  static constexpr int kSlot = Result::kSlot;
  static constexpr int kBlock = Result::kBlock;

  int64_t addBlock(uint32_t slot) {
    indices.push_back(slot * kSlot);
    values.insert(values.end(), kBlock, kPadding<T>);
    return blockOfSlot[slot] = blocks++;
  }

  bool addNode(int64_t first, std::span<const Row<T>> rows, int64_t columnLimit) {
    const size_t header = indices.size();
    indices.push_back(0);
    const int64_t diagonal = addBlock(places[first] / kSlot);
    uint64_t sum = 0;
    for (int64_t lane = 0; const Row<T> row : rows) {
      for (int32_t entry = 0; entry < row.length; ++entry) {
        const int64_t column = row.columns[entry];
        const T value = notPadding(row.values[entry]);
        sum += imbalanceOf(first + lane, column, value);
        if (column < first)
          continue;
        if (column >= columnLimit)
          return false;
        const uint32_t place = places[column];
        const int64_t known = blockOfSlot[place / kSlot];
        const int64_t block = known >= diagonal ? known : addBlock(place / kSlot);
        values[(block - blocksBefore) * kBlock + lane * Width + place % kSlot] = value;
      }
      ++lane;
    }
    indices[header] = static_cast<uint32_t>(blocks - diagonal);
    imbalance += sum;
    return true;
  }

  WindowReader<T> reader;
  const Result &layout;
  const uint32_t *places;
  std::vector<int64_t> blockOfSlot; ///< The latest block in each node's columns.
  int64_t blocks = 0;
  int64_t workLeft;

  // The current window.
  int64_t blocksBefore = 0;
  std::vector<T> values;
  std::vector<uint32_t> indices;
};

template <class T, int Width>
std::unique_ptr<Layout> packAs(const Matrix<T> &matrix, const Ordering *ordering, int64_t reach, double mostCost,
                               Team &team) {
  auto layout = std::make_unique<BlockLayout<T, Width>>(matrix.rows, reach);
  const Parts parts = windowParts(matrix, ordering, kWindow, team);
  if (!placeRows(*layout, matrix, ordering, parts))
    return nullptr;
  const int64_t values = matrix.entries() * 3 / 4 + matrix.rows * Width;
  layout->reserve(parts.size(), values * sizeof(T), (values / (Width * Width) + matrix.rows) * sizeof(uint32_t));
  const auto mostWork = static_cast<int64_t>(mostCost * static_cast<double>(matrix.entries()));
  const auto makePacker = [&](int part) { return BlockPacker<T, Width>(matrix, ordering, *layout, part, mostWork); };
  if (!packHalf(*layout, parts, makePacker) || layout->windows.back().workBefore > mostWork)
    return nullptr;
  insert(layout->storage, Width == 2 ? Storage::PairBlocks : Storage::TripleBlocks);
  return layout;
}

/// The cost of a node of the `width` rows from `first`. If they have one pattern, its columns are likely to be nodes
/// wherever they start. Otherwise nodes follow each other at a fixed distance.
template <class T> int64_t sampledNodeCost(const Matrix<T> &matrix, int64_t first, int width) {
  std::array<std::array<int32_t, 3 * kLongRow>, 2> unions;
  int64_t count = 0;
  int64_t entries = 0;
  for (int row = 0; row < width; ++row) {
    const int32_t *known = unions[row % 2].data();
    int32_t *merged = unions[1 - row % 2].data();
    const int32_t *columns = matrix.indices + matrix.offsets[first + row];
    const int64_t length = std::min<int64_t>(matrix.length(first + row), kLongRow);
    count = std::set_union(known, known + count, columns, columns + length, merged) - merged;
    entries += length;
  }
  const std::span columns(unions[width % 2].data(), count);
  const auto shift = static_cast<uint32_t>(width - (first + matrix.firstColumn) % width);
  const auto nodeOf = [&](uint32_t column) { return (column + shift) / width; };
  const int64_t blocks = count * width == entries ? countRuns(columns, width)
                                                  : std::ranges::unique(columns, {}, nodeOf).begin() - columns.begin();
  return (blocks + 1) * blockCost(width) / 2 + nodeCost(width);
}

} // namespace

template <class T> int guessBlockWidth(const Matrix<T> &matrix, double rivalCost) {
  constexpr int64_t kFewestEntries = 1 << 15;
  const auto costOfRows = static_cast<double>(nodeCost(1) * matrix.rows);
  if (matrix.entries() < kFewestEntries || costOfRows > rivalCost * static_cast<double>(matrix.entries()))
    return 0;
  int best = 0;
  for (const int width : {2, 3}) {
    int64_t cost = 0;
    int64_t entries = 1;
    for (const int64_t row : samplesBelow(matrix.rows - 2 * int64_t{width}, 16)) {
      int64_t least = std::numeric_limits<int64_t>::max();
      for (int shift = 0; shift < width; ++shift)
        least = std::min(least, sampledNodeCost(matrix, row + shift, width));
      cost += least;
      entries += width * std::min<int64_t>(matrix.length(row + width - 1), kLongRow);
    }
    if (const double each = static_cast<double>(cost) / static_cast<double>(entries); each < rivalCost) {
      best = width;
      rivalCost = each;
    }
  }
  return best;
}

template <class T>
std::unique_ptr<Layout> packBlocks(const Matrix<T> &matrix, const Ordering *ordering, int64_t reach, BlockLimit limit,
                                   Team &team) {
  return limit.width == 2 ? packAs<T, 2>(matrix, ordering, reach, limit.cost, team)
                          : packAs<T, 3>(matrix, ordering, reach, limit.cost, team);
}

template int guessBlockWidth(const Matrix<float> &, double);
template int guessBlockWidth(const Matrix<double> &, double);
template std::unique_ptr<Layout> packBlocks(const Matrix<float> &, const Ordering *, int64_t, BlockLimit, Team &);
template std::unique_ptr<Layout> packBlocks(const Matrix<double> &, const Ordering *, int64_t, BlockLimit, Team &);

} // namespace sdlc::rt::sparse
