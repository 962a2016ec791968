#pragma once

#include "runtime/gpu/routines/numbers.h"

namespace sdlc::rt::gpu {

/// Compressed rows in device memory. The columns of a row ascend.
struct SparsePattern {
  const int64_t *offsets;
  const int32_t *columns;
  int64_t rows, entries;
};

/// The entries of an operand and of a result, each of one or two numbers.
struct MovedEntries {
  Numbers from, to;
  int parts;
};

struct SegmentJob {
  SparsePattern segments; ///< Without columns.
  int64_t *numbers;
};

struct TransposeJob {
  SparsePattern a;
  MovedEntries entries;
  const int32_t *sortedColumns;
  const int64_t *order;
  int64_t width;
  int64_t *offsets;
  int32_t *rows;
};

struct TakeJob {
  SparsePattern a, taken; ///< The latter without columns.
  MovedEntries entries;
  const int64_t *picks;
  int32_t *columns;
};

struct MergeJob {
  SparsePattern a, b;
  bool both;
  int64_t *shared; ///< For each entry of A: first whether B has it too, and then the running sums of that.
  int64_t *lengths;
  int32_t *columns;
  int64_t *ofA, *ofB;
};

/// Where a batch of the rows of a product starts.
struct ProductCut {
  int64_t row, term;
};

/// The terms of A B are the products of an entry of A and one of B, numbered in the order of those two.
struct ProductJob {
  SparsePattern a, b;
  int64_t width;
  int64_t *firstTerms;        ///< For each entry of A: first how many terms it has, and then the running sums of that.
  Numbers aEntries, bEntries; ///< Null if only lengths are wanted.
  bool complex;
  const int64_t *offsets;
  int64_t *lengths;
  int32_t *columns;

  ProductCut *cuts;
  int64_t batches, batchTerms;

  ProductCut begin, end;
  int64_t *keys; ///< For each term of the batch: its place in the dense result, and later its entry in the sparse one.
  Numbers terms;
  const int64_t *sorted;
  int64_t *heads; ///< For each sorted term: first whether it starts an entry, and then the running sums of that.
};

} // namespace sdlc::rt::gpu
