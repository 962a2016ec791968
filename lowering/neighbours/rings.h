// Deep halos for sparse products. The runtime may give a layout rings of other ranks' rows, which follow its own. A
// loop of products and element-wise work then runs on such longer vectors, and fills their rings once in several steps.
#pragma once

#include "lowering/passes.h"

namespace sdlc::lowering {

/// Gives a loop such as `x = A x` a second version, for the sizes with which its vectors keep their extents.
void assumeSquare(Kernel kernel);
/// Lets each loop that qualifies run on vectors with rings. There are none until `fillRings`, so that passes between
/// the two must only keep all work on those vectors inside the loop.
void extendLoops(Kernel kernel);
/// Asks for the rings, and exchanges them. Memory must be planned, as they are filled in place.
void fillRings(Kernel kernel);

/// The `sdl.host` op that makes the layout of an extended loop, or null for any other loop.
sdl::HostOp ringsOf(sdl::LoopOp loop);

} // namespace sdlc::lowering
