#include "runtime/core/memory_limit.h"

#include "runtime/core/buffer.h"
#include "runtime/core/error.h"

#include <gtest/gtest.h>

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>

namespace sdlc::rt {
namespace {

/// The limit on a system that has only these files.
int64_t limitGiven(const std::map<std::string, std::string> &files) {
  const std::filesystem::path root = fmt::format("{}/memory-limit-{}", testing::TempDir(), getpid());
  for (const auto &[name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }
  const int64_t limit = controlGroupLimit(root);
  std::filesystem::remove_all(root);
  return limit;
}

TEST(MemoryLimit, IsTheSmallestAmongAGroupAndItsAncestors) {
  EXPECT_EQ(limitGiven({}), INT64_MAX);
  EXPECT_EQ(limitGiven({{"proc/self/cgroup", "0::/\n"}, {"sys/fs/cgroup/memory.max", "4096\n"}}), 4096);
  EXPECT_EQ(limitGiven({{"proc/self/cgroup", "0::/job/step/task\n"},
                        {"sys/fs/cgroup/job/step/task/memory.max", "max\n"},
                        {"sys/fs/cgroup/job/step/memory.max", "9000\n"},
                        {"sys/fs/cgroup/job/memory.max", "7000\n"}}),
            7000);
  EXPECT_EQ(limitGiven({{"proc/self/cgroup", "5:cpu:/other\n4:memory:/job\n"},
                        {"sys/fs/cgroup/memory/other/memory.limit_in_bytes", "1\n"},
                        {"sys/fs/cgroup/memory/job/memory.limit_in_bytes", "5000\n"}}),
            5000);
}

// The arrays are never touched, so they take no memory.
TEST(MemoryLimit, RefusesArraysThatFitOnlyOneAtATime) {
  const int64_t bytes = memoryLimit() / 10 * 6;
  BufferPool pool;
  Buffer *first = pool.acquire(bytes);
  try {
    pool.acquire(bytes);
    ADD_FAILURE() << "both were granted";
  } catch (const Error &error) {
    EXPECT_NE(std::string(error.what()).find(fmt::format("({} bytes), beside", bytes)), std::string::npos);
  }
  pool.release(first);
  EXPECT_NO_THROW(pool.acquire(bytes / 2 * 3));
}

} // namespace
} // namespace sdlc::rt
