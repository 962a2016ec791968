#pragma once

#include <vector>

namespace sdlc::core {

/// The return addresses of the calls in progress, outermost first.
std::vector<void *> callStack();

/// Fails if C++ leaves open which of two successive draws comes first, as in `f(rng.random(), rng.random())`: another
/// compiler could then trace another program. Each is given by its call stack, so draws inside helpers count too.
void checkDrawOrder(const std::vector<void *> &earlier, const std::vector<void *> &later);

} // namespace sdlc::core
