#include "runtime/distributed/routines/cyclic.h"

namespace sdlc::rt {
namespace {

template <class T> Strided<T> columnMajor(T *data, const Box &box) {
  return {data, box[0].length(), box[1].length(), 1, std::max<int64_t>(box[0].length(), 1)};
}

int64_t sizeOf(const Box &box) { return box[0].length() * box[1].length(); }

} // namespace

template <class T>
Cyclic<T>::Cyclic(const ProcessGrid &grid, int64_t rows, int64_t columns) : grid(grid), rows(rows), columns(columns) {
  const Box whole{{0, rows}, {0, columns}}, own = placesOf(whole, grid.group.rank);
  // Rank 0 has the most.
  if (std::max({rows, columns, sizeOf(placesOf(whole, 0))}) > std::numeric_limits<BlasInt>::max())
    throw SharedError(
        fmt::format("a factorization of {} x {} elements on {} ranks is too large for ScaLAPACK, which takes "
                    "fewer than 2^31 elements on a rank or along an axis; use more ranks",
                    rows, columns, grid.group.size));
  storage = Scratch<T>(sizeOf(own));
  std::fill_n(storage.data(), sizeOf(own), T{0});
  local = columnMajor(storage.data(), own);
  const BlasInt block = narrow(grid.rows.block);
  descriptor = {1, grid.context, narrow(rows), narrow(columns), block, block, 0, 0, narrow(local.columnStride)};
}

template <class T> Box Cyclic<T>::placesOf(const Box &box, int rank) const {
  if (!grid.includes(rank))
    return Box(2);
  return {grid.rows.placesOf(box[0], grid.rowOf(rank)), grid.columns.placesOf(box[1], grid.columnOf(rank))};
}

/// A part's elements on one rank of the grid form a rectangle there. The ranks pair off in turn, so that only one such
/// rectangle each way is in transit.
template <class T> void Cyclic<T>::exchange(const Part<T> &part, bool loads) const {
  Group &group = grid.group;
  std::vector<std::array<Interval, 2>> boxes(group.size);
  boxes[group.rank] = {part.ownRows(), part.ownColumns()};
  shareParts(group, boxes.data(), Cuts::even(group, group.size), sizeof boxes[0]);
  const auto transfer = [](bool forward, const Strided<T> &from, const Strided<T> &to) {
    forward ? copy(from, to) : copy(to, from);
  };
  const auto localAt = [&](const Box &places) {
    return local.block(places[0].begin, places[1].begin, places[0].length(), places[1].length());
  };
  for (int step = 0; step < group.size; ++step) {
    const int holder = (group.rank + step) % group.size, client = (group.rank + group.size - step) % group.size;
    const Box there = placesOf(part.box(), holder), here = placesOf({boxes[client][0], boxes[client][1]}, group.rank);
    const auto transferTiles = [&](const Strided<T> &held) {
      forTiles(holder, there, held, [&](int64_t top, int64_t left, const Strided<T> &tile) {
        transfer(loads, part.elements.block(top - part.top, left - part.left, tile.rows, tile.columns), tile);
      });
    };
    if (step == 0) {
      transferTiles(localAt(here));
      continue;
    }
    const Scratch<T> ofPart(sizeOf(there)), ofLocal(sizeOf(here));
    const Message withHolder{holder, ofPart.data(), sizeOf(there) * int64_t{sizeof(T)}},
        withClient{client, ofLocal.data(), sizeOf(here) * int64_t{sizeof(T)}};
    if (loads) {
      transferTiles(columnMajor(ofPart.data(), there));
      sendAndReceive(group, withHolder, withClient);
      copy(columnMajor(ofLocal.data(), here), localAt(here));
    } else {
      copy(localAt(here), columnMajor(ofLocal.data(), here));
      sendAndReceive(group, withClient, withHolder);
      transferTiles(columnMajor(ofPart.data(), there));
    }
  }
}

template <class T> std::vector<T> Cyclic<T>::diagonal(int64_t count, int64_t top, int64_t left) const {
  std::vector<T> elements(count);
  for (int64_t k = 0; k < count; ++k)
    if (const Box at = placesOf({{top + k, top + k + 1}, {left + k, left + k + 1}}, grid.group.rank); sizeOf(at) > 0)
      elements[k] = local(at[0].begin, at[1].begin);
  allreduce(grid.group, elements.data(), count, Merge::Add);
  return elements;
}

template <class T> RealOf<T> Cyclic<T>::normalize() const {
  using Real = RealOf<T>;
  const int64_t count = local.rows * local.columns;
  const std::span parts(reinterpret_cast<Real *>(local.data), count << kIsComplex<T>);
  Real largest = std::numeric_limits<Real>::min();
  for (const Real x : parts)
    largest = std::max(largest, std::abs(x));
  largest = allreduced(grid.group, allFinite(local.data, count) ? largest : NAN, Merge::Max);
  if (std::isnan(largest))
    return largest;
  const Real factor = std::ldexp(Real{1}, -std::ilogb(largest));
  for (Real &x : parts)
    x *= factor;
  return 1 / factor;
}

#define SDLC_INSTANTIATE(T) template class Cyclic<T>;
SDLC_FOR_MATRIX_TYPES(SDLC_INSTANTIATE)

} // namespace sdlc::rt
