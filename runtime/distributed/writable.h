#pragma once

#include "runtime/schedule/entry_points.h"

namespace sdlc::rt {

/// Trades a reference for one to the same elements that may be overwritten.
inline Buffer *writable(Context *context, Buffer *buffer, int64_t bytes) {
  Buffer *own = sdlc_rt_own(context, buffer, bytes);
  context->pool.release(buffer);
  return own;
}

} // namespace sdlc::rt
