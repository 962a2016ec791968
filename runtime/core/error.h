#pragma once

#include <fmt/format.h>

#include <stdexcept>

namespace sdlc::rt {

/// A mistake in a program or its inputs. It unwinds through generated code and becomes a status at the C boundary.
class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

template <class... Args> [[noreturn]] void fail(fmt::format_string<Args...> format, Args &&...args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

} // namespace sdlc::rt
