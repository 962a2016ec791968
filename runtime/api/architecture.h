#pragma once

namespace sdlc::rt {

/// The highest N for which this CPU runs x86-64-vN code; 0 on other architectures.
int hostX86Level();

/// Refuses a kernel whose instructions this CPU lacks.
void requireX86Level(const char *kernel, int level);

} // namespace sdlc::rt
