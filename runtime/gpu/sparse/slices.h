// Where the parts of a slice lie, for the device code that packs it and the code that reads it.
#pragma once

#include "runtime/gpu/routines/threads.h"
#include "runtime/gpu/sparse/layout.h"

namespace sdlc::rt::gpu {

using Form = Slice::Form;

/// The bytes that come before a slice's values.
SDLC_INLINE int64_t indexBytes(Form form, int width) {
  return int64_t{width} * (form == Form::Columns ? 4 * kLanes : form == Form::Deltas ? 2 * kLanes : sizeof(Diagonal));
}

template <class T> SDLC_INLINE T *valuesOf(const Layout &layout, const Slice &slice) {
  return reinterpret_cast<T *>(layout.store + slice.start + indexBytes(slice.form, slice.width));
}

struct Entries {
  int64_t begin = 0, end = 0;
};

/// None for a long row, or past the last.
SDLC_INLINE Entries shortEntries(const Layout &layout, int64_t row) {
  if (row >= layout.rows)
    return {};
  const Entries all{layout.offsets[row], layout.offsets[row + 1]};
  return all.end - all.begin > kLongRow ? Entries{} : all;
}

constexpr Group kWarp{__builtin_ctz(kLanes)};

} // namespace sdlc::rt::gpu
