// What a loop of sparse products calls to keep deep halos. Each function also takes a layout without rings.
#pragma once

#include "runtime/core/context.h"

namespace sdlc::rt {
extern "C" {

/// The same matrix for vectors that go on with rings of ghosts, or else `layout` itself. All ranks call it, with the
/// fields of a RingLoop. A reach of 0 asks for no rings.
const SparseLayout *sdlc_rt_add_rings(Context *context, const SparseLayout *layout, int64_t count, int64_t reach,
                                      int64_t products, int64_t vectors, int64_t isBasis);
/// The steps from one exchange to the next, on all ranks; 1 just where there are no rings.
int64_t sdlc_rt_ring_steps(const Context *context, const SparseLayout *layout);
/// The end of an aligned range that holds the `own` rows and so many rings, or all that there are.
int64_t sdlc_rt_ring_rows(const Context *context, const SparseLayout *layout, int64_t own, int64_t rings);

/// These two need a layout with rings. The second fills so many rings of the vectors that have been listed, in place.
void sdlc_rt_list_vector(const Context *context, const SparseLayout *layout, Buffer *vector, int64_t length,
                         int64_t elementBytes);
void sdlc_rt_fill_rings(const Context *context, const SparseLayout *layout, int64_t rings);
}
} // namespace sdlc::rt
