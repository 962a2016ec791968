#pragma once

// Canonical CSR matrices from entries in any order. Repeated entries are summed in the order given.

#include "runtime/formats/storage.h"

namespace sdlc::formats {

/// Rows and columns are numbered with int32.
constexpr int64_t kLargestExtent = INT32_MAX;
void checkSparseShape(int64_t rows, int64_t columns);

/// What an entry off the diagonal implies across it.
enum class Symmetry { General, Symmetric, Skew, Hermitian };
/// Writes the elements that `count` others imply.
void mirror(Symmetry symmetry, Dtype dtype, const void *elements, void *images, int64_t count);

struct Triplets {
  Storage rows, columns; ///< int32.
  Storage values;
};
Array fromTriplets(Dtype dtype, int64_t rows, int64_t columns, Triplets triplets, Symmetry symmetry, rt::Team &team);

/// The three arrays of CSR or CSC, as a file has them.
struct Compressed {
  Storage offsets; ///< int64.
  Storage indices; ///< int32.
  Storage values;
};
/// Room for the offsets of CSR. Refuses gigabytes of them for a few entries, which a small file can ask for.
Storage offsetsFor(int64_t rows, int64_t entries);
/// Checks offsets for `major` rows or columns and `entries` indices, and expands them to one int32 for each entry.
Storage expandOffsets(const Storage &offsets, int64_t major, int64_t entries);
/// Keeps the arrays, and sorts them in place where needed.
Array fromCsr(Dtype dtype, int64_t rows, int64_t columns, Compressed arrays, rt::Team &team);
Array fromCsc(Dtype dtype, int64_t rows, int64_t columns, Compressed arrays, rt::Team &team);

} // namespace sdlc::formats
