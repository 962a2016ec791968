// Sends entries to the ranks that get their rows, which then build CSR as one process does.

#include "runtime/distributed/files/spread_matrix.h"
#include "runtime/formats/elements.h"

namespace sdlc::files {
namespace {

using formats::Symmetry;
using formats::Triplets;

/// Consecutive entries of a file, or those of them that one rank gets.
struct Slab {
  void discard(int64_t valueBytes) const {
    formats::discardPages(rows, 4 * count);
    formats::discardPages(columns, 4 * count);
    formats::discardPages(values, valueBytes * count);
  }

  int64_t start, count; ///< The first orders slabs as the file does.
  const int32_t *rows, *columns;
  const char *values;
};

void appendBytes(Storage &target, const void *data, int64_t bytes, double fractionDone) {
  std::memcpy(target.extend(bytes, fractionDone), data, bytes);
}

void appendSlab(Triplets &target, const Slab &slab, int64_t valueBytes, double fractionDone) {
  appendBytes(target.rows, slab.rows, 4 * slab.count, fractionDone);
  appendBytes(target.columns, slab.columns, 4 * slab.count, fractionDone);
  appendBytes(target.values, slab.values, valueBytes * slab.count, fractionDone);
}

Slab slabOf(const Triplets &triplets, int64_t start, int64_t first, int64_t count, int64_t valueBytes) {
  return {start, count, triplets.rows.data<int32_t>() + first, triplets.columns.data<int32_t>() + first,
          triplets.values.data() + first * valueBytes};
}

/// As `balance`, where `ownBefore` must be summed over the ranks to give how many entries precede a row. It makes one
/// bisection for each bound, all at once.
std::vector<int64_t> balanceSums(rt::Group &group, int64_t rows, int parts,
                                 const std::function<int64_t(int64_t)> &ownBefore) {
  const int64_t total = rows + allreduce(group, ownBefore(rows), Merge::Add);
  std::vector<int64_t> low(parts + 1), high(parts + 1, rows), before(parts + 1);
  while (low != high) {
    for (int k = 0; k <= parts; ++k)
      before[k] = ownBefore((low[k] + high[k]) / 2);
    allreduce(group, before, Merge::Add);
    for (int k = 0; k <= parts; ++k) {
      if (const int64_t middle = (low[k] + high[k]) / 2; middle + before[k] < evenCut(total, k, parts))
        low[k] = middle + 1;
      else
        high[k] = middle;
    }
  }
  return low;
}

class Router {
public:
  Router(rt::Group &group, int64_t rows, const SpreadTriplets &triplets, Symmetry symmetry)
      : group(group), symmetry(symmetry), dtype(triplets.values.dtype), bytes(triplets.values.bytes) {
    const int64_t most = kSlabBytes / (8 + bytes) / (mirrors() ? 2 : 1);
    for (size_t k = 0; k < triplets.rows.segments.size(); ++k) {
      const Spread::Segment &segment = triplets.rows.segments[k];
      for (int64_t done = 0; done < segment.count; done += most)
        slabs.push_back({segment.start + done, std::min(most, segment.count - done),
                         reinterpret_cast<const int32_t *>(segment.data) + done,
                         reinterpret_cast<const int32_t *>(triplets.columns.segments[k].data) + done,
                         triplets.values.segments[k].data + done * bytes});
    }
    expected = triplets.rows.size / group.size * (mirrors() ? 2 : 1) + 1;
    cutRows(rows, triplets.rows.size);
  }

  /// The entries that fall in this rank's rows, or whose images do, in the file's order.
  Triplets route() {
    exchangeInRounds(
        group, std::ssize(slabs), [&](int64_t slab, Outbox &outbox) { pack(slabs[slab], outbox); },
        [&](const char *message, const char *end) { unpack(message, end); });
    group.together([&] { restoreOrder(); });
    return std::move(arrived);
  }

  std::vector<int64_t> cuts;

private:
  bool mirrors() const { return symmetry != Symmetry::General; }

  /// From a sample. These cuts only share the work and the memory of building.
  void cutRows(int64_t rows, int64_t entries) {
    const int64_t stride = (entries / group.size >> 13) | 1;
    std::vector<int32_t> sample;
    for (const Slab &slab : slabs) {
      for (int64_t k = (stride - slab.start % stride) % stride; k < slab.count; k += stride) {
        sample.push_back(slab.rows[k]);
        if (mirrors())
          sample.push_back(slab.columns[k]);
      }
    }
    std::ranges::sort(sample);
    cuts = balanceSums(group, rows, group.size,
                       [&](int64_t row) { return stride * (std::ranges::lower_bound(sample, row) - sample.begin()); });
  }

  /// Calls `visit(rank, k)` for each rank that needs entry k.
  template <class Visit> void forEachReceiver(const Slab &slab, const Visit &visit) const {
    int64_t latest = 0, low = 0, high = 0;
    const auto ownerOf = [&](int32_t row) {
      if (row < low || row >= high) {
        latest = std::ranges::upper_bound(cuts, row) - cuts.begin() - 1;
        low = cuts[latest], high = cuts[latest + 1];
      }
      return latest;
    };
    for (int64_t k = 0; k < slab.count; ++k) {
      const int64_t owner = ownerOf(slab.rows[k]);
      visit(owner, k);
      if (mirrors() && ownerOf(slab.columns[k]) != owner)
        visit(latest, k);
    }
  }

  /// The rank that alone needs all of a slab, as one mostly does in a sorted file; otherwise -1.
  int soleReceiver(const Slab &slab) const {
    int32_t least = INT32_MAX, most = 0;
    for (const int32_t *indices : {slab.rows, mirrors() ? slab.columns : slab.rows})
      for (const int32_t index : std::span(indices, slab.count))
        least = std::min(least, index), most = std::max(most, index);
    const auto after = std::ranges::upper_bound(cuts, least);
    return most < *after ? static_cast<int>(after - cuts.begin() - 1) : -1;
  }

  /// A message is the slab's start, then the rows, the columns and the values.
  void pack(const Slab &slab, Outbox &outbox) {
    if (soleReceiver(slab) == group.rank) {
      keep(slab);
      return slab.discard(bytes);
    }
    std::vector<int64_t> counts(group.size);
    forEachReceiver(slab, [&](int64_t rank, int64_t) { ++counts[rank]; });
    std::vector<int32_t *> rows(group.size);
    std::vector<char *> values(group.size);
    for (int rank = 0; rank < group.size; ++rank) {
      if (counts[rank] == 0)
        continue;
      const Storage &message = outbox[rank] = Storage(8 + counts[rank] * (8 + bytes));
      *message.data<int64_t>() = slab.start;
      rows[rank] = message.data<int32_t>() + 2;
      values[rank] = message.data() + 8 + 8 * counts[rank];
    }
    formats::withType(dtype, [&]<class T>(T) {
      forEachReceiver(slab, [&](int64_t rank, int64_t k) {
        int32_t *row = rows[rank]++;
        row[0] = slab.rows[k];
        row[counts[rank]] = slab.columns[k];
        std::memcpy(std::exchange(values[rank], values[rank] + sizeof(T)), slab.values + k * sizeof(T), sizeof(T));
      });
    });
    slab.discard(bytes);
  }

  void unpack(const char *message, const char *end) {
    const int64_t count = (end - message - 8) / (8 + bytes);
    const auto *rows = reinterpret_cast<const int32_t *>(message + 8);
    keep({*reinterpret_cast<const int64_t *>(message), count, rows, rows + count, message + 8 + 8 * count});
  }

  void keep(const Slab &slab) {
    const int64_t first = arrived.rows.size<int32_t>();
    arrivals.push_back({slab.start, first, slab.count});
    appendSlab(arrived, slab, bytes,
               std::min(0.75, static_cast<double>(first + slab.count) / static_cast<double>(expected)));
  }

  void restoreOrder() {
    if (std::ranges::is_sorted(arrivals, {}, &Arrival::start))
      return;
    std::ranges::sort(arrivals, {}, &Arrival::start);
    Triplets ordered{Storage(arrived.rows.size()), Storage(arrived.columns.size()), Storage(arrived.values.size())};
    ordered.rows.clear(), ordered.columns.clear(), ordered.values.clear();
    for (const auto &[start, first, count] : arrivals) {
      const Slab slab = slabOf(arrived, start, first, count, bytes);
      appendSlab(ordered, slab, bytes, 1);
      slab.discard(bytes);
    }
    arrived = std::move(ordered);
  }

  struct Arrival {
    int64_t start, first, count; ///< The slab's place in the file, and its entries' in `arrived`.
  };

  rt::Group &group;
  Symmetry symmetry;
  Dtype dtype;
  int64_t bytes, expected;
  std::vector<Slab> slabs;
  Triplets arrived;
  std::vector<Arrival> arrivals;
};

} // namespace

void SpreadTriplets::append(rt::Group &group, Triplets piece) {
  rows.append(group, std::move(piece.rows));
  columns.append(group, std::move(piece.columns));
  values.append(group, std::move(piece.values));
}

SpreadMatrix assemble(rt::Group &group, int64_t rows, int64_t columns, SpreadTriplets triplets, Symmetry symmetry,
                      rt::Team &team) {
  const Dtype dtype = triplets.values.dtype;
  Router router(group, rows, triplets, symmetry);
  Triplets own = router.route();
  triplets = SpreadTriplets(dtype);
  const int64_t firstRow = router.cuts[group.rank], ownRows = router.cuts[group.rank + 1] - firstRow;
  formats::Assembly assembly;
  group.together(
      [&] { assembly = formats::assembleRows(dtype, firstRow, ownRows, columns, std::move(own), symmetry, team); });
  allreduce(group, assembly.signs, Merge::Max);
  group.together([&] { formats::checkOneTriangle(assembly.signs); });
  SpreadMatrix matrix(dtype, columns);
  matrix.append(group, assembly.rows);
  return matrix;
}

} // namespace sdlc::files
