#pragma once

#include "runtime/gpu/routines/sparse_patterns_jobs.h"

namespace sdlc::rt::gpu {

class Device;

/// Assigns the `columns` + 1 offsets, the row numbers and the entries of the transposed matrix, without waiting for the
/// device. Each entry has `entryBytes`, which is 1, 4, 8 or 16.
void transposeSparse(Device &device, const SparsePattern &a, int64_t columns, const void *entries, int64_t entryBytes,
                     int64_t *offsets, int32_t *rows, void *moved);

} // namespace sdlc::rt::gpu
