#pragma once

// Canonical CSR matrices from entries in any order. Repeated entries are summed in the order given.

#include "runtime/formats/storage.h"

namespace sdlc::formats {

/// Rows and columns are numbered with int32.
constexpr int64_t kLargestExtent = INT32_MAX;
void checkSparseShape(int64_t rows, int64_t columns);

// The checks that the builders below make, for callers that hold a matrix in parts.

/// Refuses gigabytes of offsets for a few entries, which a small file can ask for.
void checkRowsAreUsed(int64_t rows, int64_t entries);
void checkIndexCount(int64_t indices, int64_t entries);
/// Of int32 indices, taken as unsigned so that negative ones come out largest; -1 if there are none.
int64_t largestIndex(const Storage &indices);
void checkLargestIndex(int64_t largest, int64_t extent);
void checkOffsetCount(int64_t offsets, int64_t major);
void checkOffsetsAscend(const Storage &offsets);
void checkOffsetEnds(int64_t first, int64_t last, int64_t entries);
/// 1 where a symmetric matrix stores an entry above the diagonal, one below it, and one that is repeated once mirrored.
using TriangleSigns = std::array<int64_t, 3>;
void checkOneTriangle(const TriangleSigns &signs);

int64_t rowOfEntry(const Array &matrix, int64_t entry);

/// What an entry off the diagonal implies across it.
enum class Symmetry { General, Symmetric, Skew, Hermitian };
/// Writes the elements that `count` others imply.
void mirror(Symmetry symmetry, Dtype dtype, const void *elements, void *images, int64_t count);

struct Triplets {
  Storage rows, columns; ///< int32.
  Storage values;
};
Array fromTriplets(Dtype dtype, int64_t rows, int64_t columns, Triplets triplets, Symmetry symmetry, rt::Team &team);

struct Assembly {
  Array rows;
  TriangleSigns signs;
};
/// Some rows of that matrix, from the entries that fall in them or whose images do. It checks no index.
Assembly assembleRows(Dtype dtype, int64_t firstRow, int64_t rows, int64_t columns, Triplets triplets,
                      Symmetry symmetry, rt::Team &team);

/// The three arrays of CSR or CSC, as a file has them.
struct Compressed {
  Storage offsets; ///< int64.
  Storage indices; ///< int32.
  Storage values;
};
/// Checks offsets for `major` rows or columns and `entries` indices, and expands them to one int32 for each entry.
Storage expandOffsets(const Storage &offsets, int64_t major, int64_t entries);
/// Keeps the arrays, and sorts them in place where needed.
Array fromCsr(Dtype dtype, int64_t rows, int64_t columns, Compressed arrays, rt::Team &team);
Array fromCsc(Dtype dtype, int64_t rows, int64_t columns, Compressed arrays, rt::Team &team);

} // namespace sdlc::formats
