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

class Assembler {
public:
  Assembler(rt::Group &group, int64_t rows, const SpreadTriplets &triplets, Symmetry symmetry)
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

  /// This rank's entries and their images, in the file's order, with rows counted from its first.
  Triplets route() {
    exchangeInRounds(
        group, std::ssize(slabs), [&](int64_t slab, Outbox &outbox) { pack(slabs[slab], outbox); },
        [&](const char *message, const char *end) { unpack(message, end); });
    group.together([&] { restoreOrder(); });
    return std::move(arrived);
  }

  std::vector<int64_t> cuts;
  bool above = false, below = false; ///< Where this rank has seen entries that are mirrored.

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
    cuts = balance(group, rows, group.size,
                   [&](int64_t row) { return stride * (std::ranges::lower_bound(sample, row) - sample.begin()); });
  }

  /// A message is the slab's start, then the rows, the columns and the values.
  void pack(const Slab &slab, Outbox &outbox) {
    std::vector<Triplets> parts(group.size);
    formats::withType(dtype, [&]<class T>(T) {
      size_t owner = 0;
      const auto add = [&](int32_t row, int32_t column, T value) {
        if (row < cuts[owner] || row >= cuts[owner + 1])
          owner = std::ranges::upper_bound(cuts, row) - cuts.begin() - 1;
        parts[owner].rows.push(static_cast<int32_t>(row - cuts[owner]));
        parts[owner].columns.push(column);
        parts[owner].values.push(value);
      };
      for (int64_t k = 0; k < slab.count; ++k) {
        const int32_t row = slab.rows[k], column = slab.columns[k];
        T value = reinterpret_cast<const T *>(slab.values)[k];
        add(row, column, value);
        if (!mirrors() || row == column)
          continue;
        (row < column ? above : below) = true;
        if (symmetry != Symmetry::Symmetric)
          formats::mirror(symmetry, dtype, &value, &value, 1);
        add(column, row, value);
      }
    });
    slab.discard(bytes);
    for (int rank = 0; rank < group.size; ++rank) {
      const auto &[rows, columns, values] = parts[rank];
      if (rows.size() == 0)
        continue;
      Storage &message = outbox[rank] = Storage(8 + 2 * rows.size() + values.size());
      message.clear();
      message.push(slab.start);
      for (const Storage *part : {&rows, &columns, &values})
        appendBytes(message, part->data(), part->size(), 1);
    }
  }

  void unpack(const char *message, const char *end) {
    const int64_t count = (end - message - 8) / (8 + bytes), first = arrived.rows.size<int32_t>();
    const auto *rows = reinterpret_cast<const int32_t *>(message + 8);
    arrivals.push_back({*reinterpret_cast<const int64_t *>(message), first, count});
    appendSlab(arrived, {0, count, rows, rows + count, message + 8 + 8 * count}, bytes,
               std::min(0.75, static_cast<double>(first + count) / static_cast<double>(expected)));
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
  Assembler assembler(group, rows, triplets, symmetry);
  Triplets own = assembler.route();
  triplets = SpreadTriplets(dtype);
  const int64_t placed = own.rows.size<int32_t>();
  Array block;
  group.together([&] {
    block = formats::fromCheckedTriplets(dtype, assembler.cuts[group.rank + 1] - assembler.cuts[group.rank], columns,
                                         std::move(own), Symmetry::General, team);
  });
  std::array<int64_t, 3> signs{assembler.above, assembler.below, block.size() < placed};
  allreduce(group, signs, Merge::Max);
  if (std::ranges::min(signs) == 1)
    group.together(formats::failBothTriangles);
  SpreadMatrix matrix(dtype, columns);
  matrix.append(group, block);
  return matrix;
}

} // namespace sdlc::files
