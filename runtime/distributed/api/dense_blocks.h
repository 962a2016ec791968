// Dense blocks that a caller holds, on their way to and from those of a schedule.
#pragma once

#include "runtime/api/kernel.h"
#include "runtime/distributed/ranks.h"

#include <optional>

namespace sdlc::rt::api {

bool isEmpty(const Box &box);
std::vector<int64_t> extentsOf(const Box &box);
/// A null origin is all zeros.
Box boxAt(const int64_t *origin, std::span<const int64_t> extents);

/// Where `box` starts among the row-major elements of `within`, if it is a contiguous run of them.
std::optional<int64_t> runWithin(const Box &within, const Box &box);
/// The elements of `wanted`, which is such a run of `held`.
const void *viewBlock(DLDataType dtype, const Buffer &buffer, const Box &held, const Box &wanted);
/// A collective, for any box.
Buffer *fetchBlock(BufferPool &pool, Group &world, DLDataType dtype, const Buffer &buffer, const Box &held,
                   const Box &wanted);

} // namespace sdlc::rt::api
