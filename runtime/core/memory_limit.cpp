#include "runtime/core/memory_limit.h"

#include "runtime/core/error.h"

#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>

namespace sdlc::rt {
namespace {

/// Resident memory that no file backs, so that the system cannot drop it.
int64_t privateBytes() {
  int64_t size = 0, resident = 0, shared = 0;
  std::ifstream("/proc/self/statm") >> size >> resident >> shared;
  return (resident - shared) * sysconf(_SC_PAGESIZE);
}

[[noreturn]] void failFor(int64_t bytes, const std::string &circumstances) {
  fail("out of memory: an array needs {} ({} bytes){}; use a smaller problem or more memory", amount(bytes), bytes,
       circumstances);
}

} // namespace

std::string amount(int64_t bytes) {
  constexpr const char *kUnits[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  int unit = 0;
  while (bytes >> (10 * unit) >= 1 << 20)
    ++unit;
  return fmt::format("{:.1f} {}", std::ldexp(static_cast<double>(bytes), -10 * (unit + 1)), kUnits[unit]);
}

int64_t controlGroupLimit(const std::string &root) {
  int64_t least = INT64_MAX;
  std::ifstream groups(root + "/proc/self/cgroup");
  // A line is "0::PATH" in version 2, and "N:memory:PATH" in version 1.
  for (std::string line; std::getline(groups, line);) {
    const bool isUnified = line.starts_with("0::");
    const size_t start = line.find(":/");
    if (start == std::string::npos || (!isUnified && line.find(":memory:") == std::string::npos))
      continue;
    for (std::string path = line.substr(start + 1) + '/'; !path.empty();) {
      path.erase(path.rfind('/'));
      std::ifstream file(isUnified ? fmt::format("{}/sys/fs/cgroup{}/memory.max", root, path)
                                   : fmt::format("{}/sys/fs/cgroup/memory{}/memory.limit_in_bytes", root, path));
      if (int64_t limit = 0; file >> limit)
        least = std::min(least, limit);
    }
  }
  return least;
}

int64_t memoryLimit() {
  static const int64_t limit = [] {
    struct sysinfo info{};
    if (sysinfo(&info) != 0)
      return controlGroupLimit();
    const int64_t unit = info.mem_unit;
    return std::min(static_cast<int64_t>(info.totalram) * unit, controlGroupLimit()) +
           static_cast<int64_t>(info.totalswap) * unit;
  }();
  return limit;
}

void outOfMemory(int64_t bytes) { failFor(bytes, ""); }

void requireRoom(int64_t bytes, int64_t promised) {
  if (const int64_t held = std::max(promised, privateBytes()); bytes > memoryLimit() - held)
    failFor(bytes,
            fmt::format(", beside {} in use, and this process can have {}", amount(held), amount(memoryLimit())));
}

} // namespace sdlc::rt
