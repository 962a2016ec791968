#pragma once

namespace sdlc::rt {

/// OpenBLAS maps large buffers for each thread, which count against `ulimit -d` and `ulimit -v`. True if they would
/// take at most half of what those limits leave. Otherwise a routine that has a method of its own uses that.
bool hasRoomForBlas();

} // namespace sdlc::rt
