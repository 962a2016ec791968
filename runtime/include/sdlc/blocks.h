/* Arrays that MPI ranks share, for kernels built with --mpi. */
#ifndef SDLC_BLOCKS_H
#define SDLC_BLOCKS_H

#include "runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One rank's part of an array: an interval of each axis, which may be empty. The blocks of an input cover it, and any
 * two are the same or disjoint. The blocks of a result may be any.
 * As a result, a zeroed `tensor` receives a new block of the kernel's choice, along with its `global_shape` and
 * `origin`. All three last until you call the tensor's deleter. */
typedef struct {
  uint32_t struct_size;
  DLManagedTensor tensor;      /* This rank's elements. Of an input, only dl_tensor is used. */
  const int64_t *global_shape; /* Null if the tensor is the whole array. */
  const int64_t *origin;       /* The index of the tensor's first element in the whole array; null for zeros. */
} sdlc_block;

/* As sdlc_sparse_create, for the `csr->rows` rows from `first_row` on of a matrix that has `global_rows`. Offsets count
 * from 0, and columns are those of the whole matrix. It does not communicate. */
int sdlc_mpi_sparse_create(sdlc_context *context, const sdlc_csr *csr, int64_t first_row, int64_t global_rows,
                           sdlc_sparse **matrix);

/* Which rows of the whole matrix a handle holds. */
int sdlc_mpi_sparse_rows(sdlc_context *context, const sdlc_sparse *matrix, int64_t *first_row, int64_t *global_rows);

#ifdef __cplusplus
}
#endif

#endif
