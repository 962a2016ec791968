#pragma once

#include "runtime/core/buffer.h"
#include "runtime/core/team.h"
#include "runtime/core/view.h"
#include "runtime/routines/simd.h"

#include <algorithm>

/// Begins the definition of a routine. List it in routines.def too.
#define SDLC_DEFINE_ROUTINE(name)                                                                                      \
  extern "C" void sdlc_routine_##name(const View *inputs, const View *outputs, [[maybe_unused]] Team *team)

namespace sdlc::rt {

/// Counts and flags reach a routine as `i64` scalars.
inline int64_t integerOf(const View &scalar) { return *scalar.as<int64_t>(); }

inline int64_t productOf(const int64_t *extents, int count) {
  int64_t product = 1;
  for (int axis = 0; axis < count; ++axis)
    product *= extents[axis];
  return product;
}

/// Like withElementType, for routines whose front end turns `bool` into an integer first.
template <class Function> void withNumberType(Element element, Function function) {
  withElementType(element, [&]<class T>(T zero) {
    if constexpr (!std::is_same_v<T, bool>)
      function(zero);
  });
}

/// Uninitialised elements. Running out of memory is an Error.
template <class T> class Scratch {
public:
  explicit Scratch(int64_t count) : memory(count * static_cast<int64_t>(sizeof(T))) {}
  T *data() const { return memory.data<T>(); }
  T &operator[](int64_t i) const { return data()[i]; }
  Memory release() && { return std::move(memory); }

private:
  Memory memory;
};

/// How many threads share `work` steps of about a nanosecond each.
inline int threadsFor(const Team *team, int64_t work) {
  constexpr int64_t kWorkPerThread = 16384;
  return team == nullptr ? 1 : static_cast<int>(std::clamp<int64_t>(work / kWorkPerThread, 1, team->size()));
}

/// Calls `function(part, begin, end)` for each of `parts` even shares of [0, count), in parallel.
template <class Function> void forParts(Team *team, int parts, int64_t count, Function function) {
  if (parts == 1)
    return function(0, int64_t{0}, count);
  team->run(parts, [&](int part) { function(part, count * part / parts, count * (part + 1) / parts); });
}

/// Calls `function(begin, end)` for shares of [0, count), on as many threads as `work` deserves.
template <class Function> void forRanges(Team *team, int64_t count, int64_t work, Function function) {
  const auto parts = static_cast<int>(std::clamp<int64_t>(count, 1, threadsFor(team, work)));
  forParts(team, parts, count, [&](int, int64_t begin, int64_t end) { function(begin, end); });
}

/// Calls `function(part, begin, end)` for runs of the segments that `offsets` delimits, of about equal total length.
template <class Function> void forSegments(Team *team, int parts, const View &offsets, Function function) {
  const int64_t *first = offsets.as<int64_t>(), segments = offsets.size() - 1, total = first[segments];
  const auto bound = [&](int part) {
    return part == parts ? segments : std::lower_bound(first, first + segments, total / parts * part) - first;
  };
  forParts(team, parts, 0, [&](int part, int64_t, int64_t) { function(part, bound(part), bound(part + 1)); });
}

} // namespace sdlc::rt
