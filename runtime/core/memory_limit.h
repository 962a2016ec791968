#pragma once

#include <cstdint>
#include <string>

namespace sdlc::rt {

/// The smallest memory limit among this process's control groups and their ancestors, or INT64_MAX. Containers and
/// batch systems set these. `root` goes before each path, for tests.
int64_t controlGroupLimit(const std::string &root = "");

/// The most that this process can ever hold, swap included.
int64_t memoryLimit();

/// Bytes for a message, as "1.5 GiB".
std::string amount(int64_t bytes);

/// Fails, saying how much was needed.
[[noreturn]] void outOfMemory(int64_t bytes);

/// Fails if `bytes` more cannot fit. Linux would grant them, and kill the process when it touches them. `promised` is
/// what the caller already holds and will touch, which need not be resident yet.
void requireRoom(int64_t bytes, int64_t promised = 0);

} // namespace sdlc::rt
