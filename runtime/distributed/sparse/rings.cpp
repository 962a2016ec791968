#include "runtime/distributed/sparse/rings.h"

#include "runtime/distributed/sparse/border.h"
#include "runtime/distributed/sparse/fringe.h"
#include "runtime/distributed/sparse/moves.h"

#include <set>
#include <unordered_map>

namespace sdlc::rt::sparse {
namespace {

/// Finds as many rings as the first one promises to repay, and then chooses the depth from their true sizes. That takes
/// two reductions in all.
template <class T> class RingSearch {
public:
  RingSearch(const RingSource<T> &source, const RingDepth &choice)
      : own(source.rows), split(source.split), group(groupOf(split)) {
    measureOwn();
    fetchLengths(numberNextRing());
    const std::vector<RingSize> first = agreedSizes();
    const int64_t planned = choice.best(first);
    if (planned == 0)
      return;
    const double room = RingDepth::roomFor(first[0]);
    bool isFull = false;
    while (std::ssize(halos) < planned) {
      rows.push_back(copyRows(group, halos.back(), own, lengths));
      const double rowSize = 1 + sizes.back().entries / std::max(sizes.back().rows, 1.0);
      const std::vector<int32_t> ring = numberNextRing();
      // A rank that is far out of room asks for nothing more, and reports a size that rules this depth out.
      isFull |= static_cast<double>(numbers.size()) * rowSize > 2 * room;
      fetchLengths(isFull ? std::span<const int32_t>() : ring);
      sizes.back().rows += isFull ? 2 * room : 0;
    }
    depth = choice.best(agreedSizes(), planned);
  }

  /// Of the rings, counted from the first.
  std::unordered_map<int32_t, int32_t> numbers;
  std::vector<Halo> halos;
  std::vector<HeldMatrix<T>> rows; ///< Of all rings but the last.
  int64_t depth = 0;

private:
  /// Returns the indices of the ring, in ascending order.
  std::vector<int32_t> numberNextRing() {
    const Matrix<T> &last = rows.empty() ? own : rows.back().matrix;
    std::vector<int32_t> ring;
    for (const int32_t column : std::span(last.indices + last.offsets[0], last.entries()))
      if (!contains(blockOf(split), column) && numbers.try_emplace(column).second)
        ring.push_back(column);
    std::ranges::sort(ring);
    for (auto number = static_cast<int32_t>(numbers.size() - ring.size()); const int32_t column : ring)
      numbers[column] = number++;
    return ring;
  }

  void measureOwn() {
    int64_t irregular = 0;
    for (int64_t row = 0; row < own.rows; ++row) {
      ownLengths.push_back(static_cast<int32_t>(own.length(row)));
      const int32_t *columns = own.indices + own.offsets[row];
      const bool isRegular =
          row > 0 && std::equal(own.indices + own.offsets[row - 1], columns, columns, columns + own.length(row),
                                [](int64_t a, int64_t b) { return a + 1 == b; });
      irregular += isRegular ? 0 : own.length(row);
    }
    sizes.push_back(
        {static_cast<double>(own.rows), static_cast<double>(own.entries()), 0, static_cast<double>(irregular)});
  }

  void fetchLengths(std::span<const int32_t> ring) {
    const Halo &halo = halos.emplace_back(Halo::fetching(split, ring));
    lengths.resize(ring.size());
    halo.fetch(group, ownLengths.data(), lengths.data());
    for (const int32_t length : lengths)
      entries += length;
    for (const Halo::Stretch &stretch : halo.receives)
      peers.insert(stretch.peer);
    // The rings are taken to be as regular as the rank's own rows.
    const double irregularShare = sizes[0].irregularEntries / std::max(sizes[0].entries, 1.0);
    sizes.push_back(
        {static_cast<double>(numbers.size()), entries, static_cast<double>(peers.size()), irregularShare * entries});
  }

  std::vector<RingSize> agreedSizes() const {
    std::vector<RingSize> most = sizes;
    const auto count = static_cast<int64_t>(most.size() * (sizeof(RingSize) / sizeof(double)));
    group.allreduce({most.data(), &count, 1, Element::Float64}, PlannedValue::Merge::Max);
    return most;
  }

  const Matrix<T> own;
  const Split &split;
  Group &group;
  std::vector<int32_t> ownLengths, lengths; ///< Of the own rows, and of the latest ring's.
  std::vector<RingSize> sizes;              ///< This rank's.
  std::set<int> peers;
  double entries = 0;
};

/// The rank's own rows keep their layout, and the fringe overwrites those that read a ghost or are one elsewhere.
template <class T> struct RingedRows {
  RingedRows(const RingSource<T> &source, const RingSearch<T> &search, int64_t reach)
      : own(source.rows.rows), local(source.local), rings{RingExchange(own), search.depth / reach} {
    const int32_t *order = local != nullptr ? local->order : nullptr;
    std::vector<int32_t> places(order != nullptr ? own : 0);
    for (int64_t place = 0; place < std::ssize(places); ++place)
      places[order[place]] = static_cast<int32_t>(place);
    for (const Halo &halo : search.halos | std::views::take(search.depth))
      rings.exchange.addRing(halo, places);

    const Interval block = blockOf(source.split);
    std::vector<bool> isTouched(own); // Whether the fringe writes or reads an element.
    std::vector<int32_t> columns;
    const auto append = [&](int64_t place, const Matrix<T> &matrix, int64_t row) {
      columns.assign(matrix.indices + matrix.offsets[row], matrix.indices + matrix.ends[row]);
      for (int32_t &column : columns) {
        if (contains(block, column)) {
          column = places.empty() ? static_cast<int32_t>(column - block.begin) : places[column - block.begin];
          isTouched[column] = true;
        } else {
          column = static_cast<int32_t>(own + search.numbers.at(column));
        }
      }
      fringe.append(place, columns, matrix.values + matrix.offsets[row]);
    };
    const std::vector<bool> inFringe = chooseOwnFringe(source, search);
    for (int64_t place = 0; place < own; ++place) {
      if (const int64_t row = order != nullptr ? order[place] : place; inFringe[row]) {
        append(place, source.rows, row);
        isTouched[place] = true;
      }
    }
    for (int64_t place = own; const HeldMatrix<T> &ring : search.rows | std::views::take(search.depth - 1))
      for (int64_t row = 0; row < ring.matrix.rows; ++row)
        append(place++, ring.matrix, row);

    fringe.finish();

    std::vector<int64_t> touched;
    for (int64_t place = 0; place < own; ++place)
      if (isTouched[place])
        touched.push_back(place);
    // The rings follow the own rows at once.
    touched.push_back(own);
    interior = longestGap(touched, own);
  }

  const int64_t own;
  const SparseLayout *local; ///< Null if the fringe has all rows.
  Rings rings;
  Fringe<T> fringe;
  Interval interior;

private:
  std::vector<bool> chooseOwnFringe(const RingSource<T> &source, const RingSearch<T> &search) {
    const Matrix<T> &rows = source.rows;
    const Interval block = blockOf(source.split);
    std::vector<bool> chosen(own);
    for (int64_t row = 0; row < own; ++row)
      chosen[row] = rows.length(row) > 0 && !(contains(block, rows.indices[rows.offsets[row]]) &&
                                              contains(block, rows.indices[rows.ends[row] - 1]));
    for (const Halo &halo : search.halos | std::views::take(search.depth - 1))
      for (const int32_t row : halo.sent)
        chosen[row] = true;
    if (local == nullptr || 2 * std::ranges::count(chosen, true) > own) {
      local = nullptr;
      chosen.assign(own, true);
    }
    return chosen;
  }
};

/// Its exchange sends nothing. It is there for its interior, which keeps the fringe, whose rows read far from
/// themselves, out of the tiles that run ahead.
template <class T> class RingedLayout final : public SharedLayout, Exchange {
public:
  explicit RingedLayout(std::shared_ptr<RingedRows<T>> shared) : rows(std::move(shared)), local(rows->local) {
    if (local != nullptr) {
      reach = local->reach;
      repeatedRows = local->repeatedRows;
      nanoseconds = local->nanoseconds;
      bytes = local->bytes;
    }
    nanoseconds += rows->fringe.nanoseconds;
    bytes += rows->fringe.bytes();
    rings = &rows->rings;
    exchange = this;
    interiorBegin = rows->interior.begin;
    interiorEnd = rows->interior.end;
  }

  void multiply(const void *x, void *y, int64_t begin, int64_t end, Carry &carry) const override {
    if (local != nullptr && begin < rows->own)
      local->multiply(x, y, begin, std::min(end, rows->own), carry);
    rows->fringe.multiply(static_cast<const T *>(x), static_cast<T *>(y), begin, end);
  }

  void split(int parts, int64_t *bounds) const override {
    const int64_t length = rings->exchange.lengthWith(INT64_MAX);
    if (local != nullptr && length < rows->own + rows->own / parts) {
      local->split(parts, bounds);
      std::ranges::for_each(bounds, bounds + parts, [](int64_t &bound) { bound -= bound % kRowAlignment; });
    } else {
      // The mean step runs half of the rings.
      splitRows((rows->own + length) / 2 / kRowAlignment * kRowAlignment, kRowAlignment, parts, bounds,
                [](int64_t row) { return row; });
    }
    bounds[parts] = length;
  }

  const SparseLayout &twin() const override {
    if (!next)
      next = std::make_unique<RingedLayout>(rows);
    return *next;
  }

private:
  void start(const void *) override {}
  void finish(void *) override {}

  const std::shared_ptr<RingedRows<T>> rows;
  const SparseLayout *const local;
  mutable std::unique_ptr<RingedLayout> next;
};

} // namespace

template <class T>
std::unique_ptr<SharedLayout> addRings(const RingSource<T> &source, const RingDepth &depth, int64_t reach) {
  const RingSearch<T> search(source, depth);
  if (search.depth == 0)
    return nullptr;
  return std::make_unique<RingedLayout<T>>(std::make_shared<RingedRows<T>>(source, search, reach));
}

template std::unique_ptr<SharedLayout> addRings(const RingSource<float> &, const RingDepth &, int64_t);
template std::unique_ptr<SharedLayout> addRings(const RingSource<double> &, const RingDepth &, int64_t);

} // namespace sdlc::rt::sparse
