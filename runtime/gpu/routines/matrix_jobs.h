// The jobs of the dense factorizations. A crew of threads copies each matrix to an area of its own, in column-major
// order and double precision, factors it there, and copies the results out. The fields called `...At` are places in
// that area.
#pragma once

#include "runtime/gpu/routines/numbers.h"

namespace sdlc::rt::gpu {

/// Matrices of floats or doubles, or of pairs of them. Strides count whole elements.
struct MatrixList {
  Numbers numbers;
  bool complex;
  int64_t origin, batchStride, rowStride, columnStride;

  int64_t indexOf(int64_t z, int64_t i, int64_t j) const {
    return origin + z * batchStride + i * rowStride + j * columnStride;
  }
  /// The real numbers in so many elements.
  int64_t words(int64_t elements) const { return complex ? 2 * elements : elements; }
  MatrixList transposed() const { return {numbers, complex, origin, batchStride, columnStride, rowStride}; }
  MatrixList fromColumn(int64_t j) const {
    return {numbers, complex, indexOf(0, 0, j), batchStride, rowStride, columnStride};
  }
};

/// The start of each area.
struct Status {
  Word extent;      ///< The bits of the largest modulus of any part of an element.
  int32_t info;     ///< As LAPACK's: 0 unless the factorization failed.
  int32_t found;    ///< What a search by all threads found.
  int32_t moved[2]; ///< By parity: the last sweep that rotated something, from 1.
  double tau;       ///< Of the reflector in use.
};

/// The doubles of a block's shared memory, which its crews divide.
constexpr int kSharedWords = 4096;

struct Batch {
  enum Crew : int32_t { Warp, Block, Grid };
  /// With a vendor's library, one launch fills the area, the library factors it, and another launch empties it.
  enum Phase : int32_t { Whole, BeforeLibrary, AfterLibrary };

  /// The place of so many more doubles. It is even, as complex numbers need.
  int64_t reserve(int64_t count) {
    const int64_t place = words;
    words += count + count % 2;
    return place;
  }

  int64_t begin = 0, end = 0; ///< The matrices of this launch.
  int64_t words = sizeof(Status) / sizeof(double);
  double *areas = nullptr; ///< Null if they fit in shared memory.
  Crew crew = Block;
  Phase phase = Whole;
};

struct CholeskyJob {
  Batch batch;
  MatrixList a, l;
  int64_t n, aAt;
};

struct LuJob {
  Batch batch;
  MatrixList a, factors; ///< Both transposed.
  int64_t *places;
  int32_t *signs;
  int64_t n, aAt, pivotsAt;
};

struct SubstituteJob {
  Batch batch;
  MatrixList t, b, x;
  int64_t n, width;
  bool lower, unitDiagonal;
  int64_t xAt;
};

/// Matrices [A B], where A is m x n and B is m x `extra`. Reflections make A triangular, and carry B along.
struct Panel {
  MatrixList a, b;
  int64_t count, m, n, extra;
};

/// Factors each of `chunks` runs of a panel's rows by itself. Each chunk has `rRows` rows of `r`, and n of `seeds`.
struct QrJob {
  Batch batch;
  Panel panel;
  MatrixList q, r;
  int64_t qColumns, rRows;
  int64_t chunks = 1;
  MatrixList seeds{}; ///< If not null, `q` gets the product of Q and these.
  int64_t aAt = 0, qAt = 0, tausAt = 0;
};

/// Of m x n matrices with m >= n. Without `vectors`, U has no columns.
struct SvdJob {
  Batch batch;
  MatrixList a, u, vh;
  Numbers values;
  int64_t m, n, uColumns;
  bool vectors;
  int64_t aAt = 0, uAt = 0, vAt = 0, valuesAt = 0, orderAt = 0, tausAt = 0;
};

/// X = V S^+ U^H B, where U is m x p and V^H is p x n.
struct LeastSquaresJob {
  Batch batch;
  MatrixList u, vh, b, x;
  const double *singular;
  Numbers tolerances, values;
  int64_t *ranks;
  int64_t m, n, p, width, yAt;
};

struct EigenJob {
  Batch batch;
  MatrixList a, values, vectors; ///< Each matrix's values are a column.
  int64_t n;
  bool wantsVectors;
  int64_t aAt = 0, vAt = 0, valuesAt = 0, orderAt = 0, workAt = 0;
};

/// The doubles that a Rotation takes at most.
constexpr int kRotationWords = 4;

/// Turns each of the first `number` columns of `vectors` so that its largest element is positive, and the same column
/// of `partners` the other way.
struct OrientJob {
  MatrixList vectors, partners;
  int64_t count, number, length, partnerLength;
  Numbers phases{};
};

} // namespace sdlc::rt::gpu
