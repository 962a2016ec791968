#pragma once

// Sparse matrices on the way from a file to their layout.

#include "runtime/distributed/files/spread.h"
#include "runtime/formats/csr.h"

namespace sdlc::files {

/// Canonical CSR.
struct SpreadMatrix {
  SpreadMatrix(Dtype dtype, int64_t columns) : columns(columns), values(dtype) {}

  /// Adds each rank's rows, in the order of the ranks. They may be changed or discarded from now on.
  void append(rt::Group &group, const Array &piece);

  // As the functions of Input.
  std::vector<int64_t> entriesBefore(rt::Group &group, std::span<const int64_t> rows) const;
  std::vector<int64_t> balancedRows(rt::Group &group, int parts) const;
  Array take(rt::Group &group, int64_t firstRow, int64_t endRow);

  int64_t columns;
  Spread ends{Dtype::Int64}; ///< For each row, the offset of the next.
  Spread indices{Dtype::Int32};
  Spread values;
};

/// Entries in a file's order, which is the order in which repeats are summed.
struct SpreadTriplets {
  explicit SpreadTriplets(Dtype dtype) : values(dtype) {}
  void append(rt::Group &group, formats::Triplets piece);

  Spread rows{Dtype::Int32}, columns{Dtype::Int32};
  Spread values;
};

/// As formats::fromTriplets, of indices that have been checked.
SpreadMatrix assemble(rt::Group &group, int64_t rows, int64_t columns, SpreadTriplets triplets,
                      formats::Symmetry symmetry, rt::Team &team);
SpreadMatrix transpose(rt::Group &group, SpreadMatrix matrix, rt::Team &team);

/// As SpreadMatrix::balancedRows, from the `ends` alone.
std::vector<int64_t> balance(rt::Group &group, const Spread &ends, int64_t entries, int parts);

} // namespace sdlc::files
