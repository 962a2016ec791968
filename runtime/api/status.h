#pragma once

#include "runtime/core/error.h"
#include "sdlc/runtime.h"

#include <string>

namespace sdlc::rt {

/// An Error with a more specific status than SDLC_ERROR.
class StatusError : public Error {
public:
  StatusError(int status, const std::string &message) : Error(message), status(status) {}
  int status;
};

template <class... Args> [[noreturn]] void refuse(fmt::format_string<Args...> format, Args &&...args) {
  throw StatusError(SDLC_INVALID_ARGUMENT, fmt::format(format, std::forward<Args>(args)...));
}

} // namespace sdlc::rt
