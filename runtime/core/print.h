#pragma once

#include "runtime/core/context.h"
#include "runtime/core/view.h"

#include <span>
#include <string_view>

namespace sdlc::rt {

/// Carries out an `sdl.print`: a line on standard output, or a word to the context's listener.
void print(const Context &context, std::string_view message, std::span<const View> values);

} // namespace sdlc::rt
