// The passes that only a GPU needs.
#pragma once

#include "lowering/passes.h"

namespace sdlc::lowering {

/// Takes the place of the halo exchange within each product with a rank's rows.
void routeProducts(Kernel kernel);

/// Runs sums down the columns of a sparse matrix along its transposed pattern.
void transposeSums(Kernel kernel);

/// Turns matrix products and scatters into routines, and makes every routine stand alone. A loop that could stay on the
/// device without those routines gets a second form, for when they are small.
void callLibraries(Kernel kernel);

/// Wraps all work on elements in `scf.execute_region` ops, each of which is one launch. A scalar that leaves one is an
/// array of one element, and a `sdl.load` outside them copies an element to the host.
void outlineLaunches(Kernel kernel);

} // namespace sdlc::lowering
