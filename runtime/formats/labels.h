#pragma once

#include "runtime/core/error.h"

namespace sdlc::formats {

/// Puts `label`, unless it is empty, before the message of any failure of `body`.
template <class Body> decltype(auto) labelled(std::string_view label, const Body &body) {
  if (label.empty())
    return body();
  try {
    return body();
  } catch (const rt::SharedError &error) {
    throw rt::SharedError(fmt::format("{}: {}", label, error.what()));
  } catch (const std::runtime_error &error) { // Ours and the file system's.
    rt::fail("{}: {}", label, error.what());
  }
}

} // namespace sdlc::formats
