#include "runtime/formats/storage.h"

#include "runtime/core/error.h"
#include "runtime/core/memory_limit.h"
#include "runtime/core/rounding.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

namespace sdlc::formats {

void discardPages(const void *data, int64_t bytes) {
  const int64_t page = sysconf(_SC_PAGESIZE), start = reinterpret_cast<int64_t>(data);
  const int64_t first = rt::roundUp(start, page), end = (start + bytes) / page * page;
  if (first < end)
    madvise(reinterpret_cast<void *>(first), end - first, MADV_DONTNEED);
}

void Storage::grow(int64_t bytes, double fractionRead) {
  const double predicted = 1.1 * static_cast<double>(bytes) / std::max(fractionRead, 1e-4);
  const int64_t least = std::max(bytes + bytes / 4, int64_t{256});
  rt::Memory larger;
  try {
    larger = rt::Memory(std::max(least, std::min(static_cast<int64_t>(predicted), rt::memoryLimit() / 8 * 7)));
  } catch (const rt::Error &) { // The prediction may be far too high.
    larger = rt::Memory(least);
  }
  constexpr int64_t kStep = int64_t{8} << 20;
  for (int64_t begin = 0; begin < used; begin += kStep) {
    const int64_t end = std::min(used, begin + kStep);
    std::memcpy(larger.data<char>() + begin, data() + begin, end - begin);
    discard(begin, end);
  }
  memory = std::move(larger);
}

void Storage::drain(Storage &part, double fractionRead) {
  // Capacity is only promised, and several arrays that fill side by side may outgrow the memory together.
  if (constexpr int64_t kStep = int64_t{32} << 20; (used + part.used) / kStep != used / kStep)
    rt::requireRoom(4 * kStep);
  if (part.used > 0)
    std::memcpy(extend(part.used, fractionRead), part.data(), part.used);
  part.clear();
}

void Storage::discard(int64_t begin, int64_t end) {
  if (end - begin >= (1 << 20))
    discardPages(data() + begin, end - begin);
}

const void *Storage::giveTo(Array &array) && {
  auto owner = std::make_shared<rt::Memory>(data() != nullptr ? std::move(memory) : rt::Memory(0));
  array.owners.push_back(owner);
  return owner->data();
}

int64_t countOf(std::span<const int64_t> shape) {
  constexpr int64_t kLimit = int64_t{1} << 58;
  int64_t count = 1;
  for (const int64_t extent : shape) {
    if (extent < 0 || extent > kLimit / count)
      rt::fail("no array can have the shape {}", fmt::join(shape, " x "));
    count *= std::max<int64_t>(extent, 1);
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : count;
}

int64_t Array::size() const { return isSparse() ? offsets[shape[0]] : countOf(shape); }

Array denseArray(Dtype dtype, std::vector<int64_t> shape, Storage values) {
  Array array{dtype, std::move(shape)};
  array.values = std::move(values).giveTo(array);
  return array;
}

} // namespace sdlc::formats
