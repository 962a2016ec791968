#pragma once

#include "runtime/formats/formats.h"

#include <string>

namespace sdlc::program {

/// One line about a result: a scalar exactly; an array's type, shape, outer elements and range.
std::string summarize(const std::string &name, const formats::Array &array);

} // namespace sdlc::program
