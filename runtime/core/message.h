#pragma once

#include "runtime/core/view.h"

#include <span>
#include <string>
#include <string_view>

namespace sdlc::rt {

/// The text of a check or a print: each `{}` takes the next value, and `{{` and `}}` stand for braces.
/// A long axis shows its first and last three elements.
std::string formatMessage(std::string_view message, std::span<const View> values);

} // namespace sdlc::rt
