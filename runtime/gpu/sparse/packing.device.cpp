// Each warp chooses the smallest form for its slices, and then packs them.
#include "runtime/gpu/sparse/slices.h"

namespace sdlc::rt::gpu {
namespace {

template <class Function> SDLC_INLINE void forEachSlice(const Layout &layout, Function function) {
  kWarp.shareInGrid(sharesOf(layout.rows, kLanes),
                    [&](int64_t number, bool) { function(number, number * kLanes + laneNumber()); });
}

/// Calls `visit(diagonal, entry)` for a slice's diagonals in order, until it returns false. A lane without an entry on
/// the diagonal gets -1.
template <class Visit> SDLC_INLINE void forEachDiagonal(const Layout &layout, int64_t row, Visit visit) {
  for (Entries rest = shortEntries(layout, row); ballot(rest.begin < rest.end) != 0;) {
    const int64_t own = rest.begin < rest.end ? layout.columns[rest.begin] - row : INT64_MAX;
    const int64_t offset = kWarp.reduce(own, lesser<int64_t>);
    if (!visit(Diagonal{offset, ballot(own == offset)}, own == offset ? rest.begin++ : -1))
      return;
  }
}

/// Values are moved and compared as bits, so that a constant diagonal keeps NaN and the sign of zero.
template <class Bits> SDLC_INLINE Bits valueAt(const Layout &layout, int64_t entry) {
  return entry < 0 ? 0 : static_cast<const Bits *>(layout.values)[entry];
}

template <class Bits> SDLC_INLINE int64_t bytesOf(Form form, int width) {
  const int64_t values = int64_t{width} * sizeof(Bits) * (form == Form::ConstantDiagonals ? 1 : kLanes);
  return form == Form::Rows ? 0 : (indexBytes(form, width) + values + 15) / 16 * 16;
}

template <class Bits> SDLC_INLINE Slice smallestForm(const Layout &layout, int64_t row) {
  const Entries own = shortEntries(layout, row);
  const auto length = static_cast<int>(own.end - own.begin);
  const bool near =
      length == 0 || (layout.columns[own.begin] - row > INT16_MIN && layout.columns[own.end - 1] - row <= INT16_MAX);
  Slice best{0, kWarp.largest(length), ballot(!near) == 0 ? Form::Deltas : Form::Columns};
  int diagonals = 0;
  bool constant = true;
  forEachDiagonal(layout, row, [&](Diagonal diagonal, int64_t entry) {
    const Bits value = valueAt<Bits>(layout, entry), first = shuffle(value, __builtin_ctzll(diagonal.lanes));
    constant &= ballot(entry >= 0 && value != first) == 0;
    return ++diagonals <= 2 * best.width;
  });
  const Form banded = constant ? Form::ConstantDiagonals : Form::Diagonals;
  if (diagonals <= 2 * best.width && bytesOf<Bits>(banded, diagonals) < bytesOf<Bits>(best.form, best.width))
    best = {0, diagonals, banded};
  // Rows read from the CSR arrays use about half of each sector that they load.
  const int64_t asRows = (kWarp.sum(length) * (sizeof(Bits) + sizeof(int32_t)) + kLanes * sizeof(int64_t)) * 2;
  return bytesOf<Bits>(best.form, best.width) <= asRows ? best : Slice{};
}

template <class Bits> void survey(PackingJob job) {
  const Layout &layout = job.layout;
  forEachSlice(layout, [&](int64_t number, int64_t row) {
    const int64_t length = row < layout.rows ? layout.offsets[row + 1] - layout.offsets[row] : 0;
    if (row < layout.rows)
      layout.firstChunks[row] = length > kLongRow ? sharesOf(length, kChunkEntries) : 0;
    Slice slice = job.starts != nullptr ? smallestForm<Bits>(layout, row) : Slice{};
    slice.hasLongRows = ballot(length > kLongRow) != 0;
    if (laneNumber() != 0)
      return;
    layout.slices[number] = slice;
    if (job.starts != nullptr)
      job.starts[number] = bytesOf<Bits>(slice.form, slice.width);
  });
}

template <class Bits> SDLC_INLINE void packSlice(const Layout &layout, const Slice &slice, int64_t row) {
  char *indices = layout.store + slice.start;
  Bits *values = valuesOf<Bits>(layout, slice);
  if (slice.form >= Form::Diagonals) {
    int k = 0;
    return forEachDiagonal(layout, row, [&](Diagonal diagonal, int64_t entry) {
      const bool leads = laneNumber() == __builtin_ctzll(diagonal.lanes);
      if (leads)
        reinterpret_cast<Diagonal *>(indices)[k] = diagonal;
      if (slice.form == Form::Diagonals || leads)
        values[slice.form == Form::Diagonals ? k * kLanes + laneNumber() : k] = valueAt<Bits>(layout, entry);
      ++k;
      return true;
    });
  }
  const Entries own = shortEntries(layout, row);
  for (int k = 0; k < slice.width; ++k) {
    const int64_t entry = own.begin + k < own.end ? own.begin + k : -1, place = k * kLanes + laneNumber();
    values[place] = valueAt<Bits>(layout, entry);
    if (slice.form == Form::Columns)
      reinterpret_cast<int32_t *>(indices)[place] = entry < 0 ? -1 : layout.columns[entry];
    else
      reinterpret_cast<int16_t *>(indices)[place] =
          static_cast<int16_t>(entry < 0 ? INT16_MIN : layout.columns[entry] - row);
  }
}

template <class Bits> void pack(PackingJob job) {
  const Layout &layout = job.layout;
  if (gridThreadNumber() == 0)
    *job.copy = layout;
  forEachSlice(layout, [&](int64_t number, int64_t row) {
    if (row < layout.rows)
      for (int64_t chunk = layout.firstChunks[row]; chunk < layout.firstChunks[row + 1]; ++chunk)
        layout.chunkRows[chunk] = row;
    const Slice &chosen = layout.slices[number];
    if (chosen.form == Form::Rows)
      return;
    packSlice<Bits>(layout, {job.starts[number], chosen.width, chosen.form}, row);
    if (laneNumber() == 0)
      layout.slices[number].start = job.starts[number];
  });
}

} // namespace

SDLC_KERNEL(survey_f32, survey<uint32_t>)
SDLC_KERNEL(survey_f64, survey<uint64_t>)
SDLC_KERNEL(pack_f32, pack<uint32_t>)
SDLC_KERNEL(pack_f64, pack<uint64_t>)

} // namespace sdlc::rt::gpu
