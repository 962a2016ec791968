// The threads that factor one matrix together: a warp, a block or the whole grid. The algorithms are written once for
// all three, since they need only a barrier of the crew and reductions within warps. Only device code includes this.
#pragma once

#include "runtime/gpu/routines/complex.h"
#include "runtime/gpu/routines/matrix_jobs.h"
#include "runtime/gpu/routines/threads.h"

namespace sdlc::rt::gpu {

constexpr double kNan = __builtin_nan(""), kEpsilon = 0x1p-52;

template <class T> SDLC_INLINE T get(const MatrixList &list, int64_t z, int64_t i, int64_t j) {
  if constexpr (__is_same(T, Complex))
    if (list.complex)
      return complexAt(list.numbers, list.indexOf(z, i, j));
  return realAt(list.numbers, list.indexOf(z, i, j));
}

template <class T> SDLC_INLINE void put(const MatrixList &list, int64_t z, int64_t i, int64_t j, T value) {
  if constexpr (__is_same(T, Complex))
    if (list.complex)
      return setComplex(list.numbers, list.indexOf(z, i, j), value);
  setReal(list.numbers, list.indexOf(z, i, j), realPart(value));
}

template <class T> struct ColumnMajor {
  T *data;
  int64_t rows;

  SDLC_INLINE T &operator()(int64_t i, int64_t j) const { return data[j * rows + i]; }
};

/// A power of two that brings numbers up to an `extentOf` near 1, where squares neither overflow nor all vanish.
struct Scale {
  SDLC_INLINE explicit Scale(Word extent) : finite(extent < wordOf(__builtin_inf())) {
    const Word exponent = lesser<Word>(greater<Word>(extent >> 52, 1), 2045);
    up = realOf(exponent << 52);
    down = realOf((2046 - exponent) << 52);
  }
  bool finite;
  double up, down;
};

/// A function that takes a Crew is called by all its threads.
struct Crew {
  Batch::Crew kind;
  int rank, size;
  double *area;
  Workspace *workspace;

  SDLC_INLINE bool leads() const { return rank == 0; }
  SDLC_INLINE Status &status() const { return *reinterpret_cast<Status *>(area); }
  template <class T> SDLC_INLINE T *at(int64_t place) const { return reinterpret_cast<T *>(area + place); }
  template <class T> SDLC_INLINE ColumnMajor<T> matrixAt(int64_t place, int64_t rows) const {
    return {at<T>(place), rows};
  }

  SDLC_INLINE void sync() const {
    if (kind == Batch::Warp)
      syncWarp();
    else if (kind == Batch::Block)
      syncBlock();
    else
      syncGrid(workspace);
  }

  template <class Function> SDLC_INLINE void forEach(int64_t count, Function function) const {
#pragma unroll 1
    for (int64_t i = rank; i < count; i += size)
      function(i);
  }

  /// Calls `function(i, j)`, with neighbouring threads on neighbouring i.
  template <class Function> SDLC_INLINE void forEach(int64_t rows, int64_t columns, Function function) const {
    const int bits = lesser(ceilLog2(rows), ceilLog2(size + 1) - 1), step = size >> bits;
    if (rank >> bits < step)
#pragma unroll 1
      for (int64_t j = rank >> bits; j < columns; j += step)
#pragma unroll 1
        for (int64_t i = rank & ((1 << bits) - 1); i < rows; i += 1 << bits)
          function(i, j);
  }

  /// The same, with neighbouring threads on neighbouring elements of `list`.
  template <class Function>
  SDLC_INLINE void forElements(const MatrixList &list, int64_t rows, int64_t columns, Function function) const {
    const bool byRows = list.columnStride < list.rowStride;
    forEach(byRows ? columns : rows, byRows ? rows : columns,
            [&](int64_t fast, int64_t slow) { function(byRows ? slow : fast, byRows ? fast : slow); });
  }

  template <class Function> SDLC_INLINE void share(Group group, int64_t count, Function function) const {
    group.share(rank, size, count, function);
  }

  /// Leaves the extent of all `element(i, j)` in the status.
  template <class Element>
  SDLC_INLINE Scale measure(const MatrixList &list, int64_t rows, int64_t columns, Element element) const {
    Word extent = 0;
    forElements(list, rows, columns, [&](int64_t i, int64_t j) { extent = greater(extent, extentOf(element(i, j))); });
    if (extent > atomicLoad(&status().extent))
      atomicMax(&status().extent, extent);
    sync();
    return Scale(status().extent);
  }

  /// Copies all `element(i, j)`, scaled, or zeros if any is not finite: an iteration might never end on those.
  template <class T, class Element>
  SDLC_INLINE void loadScaled(const MatrixList &list, ColumnMajor<T> to, int64_t columns, Element element) const {
    const Scale scale = measure(list, to.rows, columns, element);
    forElements(list, to.rows, columns,
                [&](int64_t i, int64_t j) { to(i, j) = scale.finite ? element(i, j) * scale.down : T{0}; });
  }

  /// After `loadScaled` and a factorization.
  SDLC_INLINE bool hasFailed() const { return status().info != 0 || !Scale(status().extent).finite; }

  template <class T> SDLC_INLINE void setIdentity(ColumnMajor<T> matrix, int64_t columns) const {
    forEach(matrix.rows, columns, [&](int64_t i, int64_t j) { matrix(i, j) = i == j ? 1 : 0; });
  }

  /// A stable sort of 0 to count - 1, by counting.
  template <class Before> SDLC_INLINE void sort(int64_t *order, int64_t count, Before before) const {
    forEach(count, [&](int64_t j) {
      int64_t place = 0;
#pragma unroll 1
      for (int64_t i = 0; i < count; ++i)
        place += i < j ? !before(j, i) : before(i, j);
      order[place] = j;
    });
    sync();
  }
};

/// Calls `function(crew, z)` for each matrix of the launch, on a crew of its own. A loop over matrices would double the
/// registers, since all that it has in common would be computed first.
template <class Function> SDLC_INLINE void forMatrices(Launch launch, const Batch &batch, Function function) {
  SDLC_SHARED(shared, double[kSharedWords]); // NOLINT(bugprone-dynamic-static-initializers)
  Crew crew{batch.crew, threadNumber(), kBlockThreads, shared, launch.workspace};
  int64_t number = blockNumber();
  if (batch.crew == Batch::Warp) {
    crew.rank = laneNumber(), crew.size = kLanes, crew.area += warpNumber() * (kSharedWords / kBlockWarps);
    number = number * kBlockWarps + warpNumber();
  } else if (batch.crew == Batch::Grid) {
    crew.rank = static_cast<int>(gridThreadNumber()), crew.size = static_cast<int>(gridThreadCount());
    number = 0;
  }
  if (batch.begin + number >= batch.end)
    return;
  if (batch.areas != nullptr)
    crew.area = batch.areas + number * batch.words;
  if (crew.leads() && batch.phase != Batch::AfterLibrary)
    crew.status() = {};
  crew.sync();
  function(crew, batch.begin + number);
}

} // namespace sdlc::rt::gpu
