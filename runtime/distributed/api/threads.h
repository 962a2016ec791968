#pragma once

#include "runtime/distributed/group.h"

namespace sdlc::rt::api {

/// The number of threads for every rank: the fewest that any can have. A rank that would have `own` by default shares
/// them with the ranks of its node that may run on its CPUs; one whose user `chose` them does not.
int commonThreads(Group &world, int own, bool chose);

} // namespace sdlc::rt::api
