#pragma once

#include "runtime/distributed/routines/scalapack.h"

#include <array>

namespace sdlc::rt {

/// A matrix in ScaLAPACK's block-cyclic layout. It starts as zeros. All but `forEach` are collectives.
template <class T> class Cyclic {
public:
  Cyclic(const ProcessGrid &grid, int64_t rows, int64_t columns);
  Cyclic(const ProcessGrid &grid, const Part<T> &part) : Cyclic(grid, part.rows, part.columns) { load(part); }

  /// The parts may be those of a smaller matrix, which is then this one's top left corner.
  void load(const Part<T> &part) const { exchange(part, true); }
  void store(const Part<T> &part) const { exchange(part, false); }

  /// Calls `function(i, j, element)` for this rank's elements.
  template <class Function> void forEach(Function function) const {
    forTiles(
        grid.group.rank, {{0, local.rows}, {0, local.columns}}, local,
        [&](int64_t top, int64_t left, Strided<T> tile) { Part<T>(tile, top, left, rows, columns).forEach(function); });
  }

  /// The elements (top + k, left + k) for k below `count`.
  std::vector<T> diagonal(int64_t count, int64_t top = 0, int64_t left = 0) const;
  /// Scales by a power of two so that the largest element is near 1, and returns the factor that undoes it. That is NaN
  /// unless all elements are finite.
  RealOf<T> normalize() const;

  std::tuple<void *, void *, void *, void *> fortranArguments() const {
    static constexpr BlasInt kFirst = 1;
    return {local.data, detail::byReference(kFirst), detail::byReference(kFirst),
            detail::byReference(descriptor.data())};
  }

  const ProcessGrid &grid;
  int64_t rows, columns;
  Strided<T> local{}; ///< Column-major.

private:
  /// The places in a rank's local matrix of a box of the whole one.
  Box placesOf(const Box &box, int rank) const;
  void exchange(const Part<T> &part, bool loads) const;

  /// Calls `function(top, left, tile)` for the pieces of `held`, a rank's elements at some places, that are contiguous
  /// in the whole matrix.
  template <class Function> void forTiles(int rank, const Box &places, Strided<T> held, Function function) const {
    const auto runAt = [](const CyclicAxis &axis, int64_t place, int64_t end) {
      return axis.parts == 1 ? end - place : std::min(end - place, axis.block - place % axis.block);
    };
    for (int64_t j = places[1].begin, width = 0; j < places[1].end; j += width) {
      width = runAt(grid.columns, j, places[1].end);
      for (int64_t i = places[0].begin, height = 0; i < places[0].end; i += height) {
        height = runAt(grid.rows, i, places[0].end);
        function(grid.rows.indexAt(i, grid.rowOf(rank)), grid.columns.indexAt(j, grid.columnOf(rank)),
                 held.block(i - places[0].begin, j - places[1].begin, height, width));
      }
    }
  }

  Scratch<T> storage{0};
  std::array<BlasInt, 9> descriptor;
};

} // namespace sdlc::rt
