#pragma once

#include <fmt/format.h>

#include <stdexcept>

namespace sdlc::rt {

/// A mistake in a program or its inputs. It unwinds through generated code and becomes a status at the C boundary.
class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// An Error that every rank of a run throws at the same point, so that none waits for another.
class SharedError : public Error {
public:
  using Error::Error;
};

template <class... Args> [[noreturn]] void fail(fmt::format_string<Args...> format, Args &&...args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

} // namespace sdlc::rt
