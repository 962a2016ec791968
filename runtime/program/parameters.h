#pragma once

#include "runtime/api/kernel.h"
#include "runtime/formats/formats.h"

#include <span>
#include <string>

namespace sdlc::program {

formats::Wanted kindOf(const sdlc_parameter &parameter);

/// Such as "float64 vector".
std::string describe(const sdlc_parameter &parameter);

/// The tables of inputs and results for `--help`.
std::string describe(const sdlc_kernel &kernel);

/// The position of `name`, or an Error with a suggestion. `role` is "input" or "result".
size_t findParameter(const sdlc_kernel &kernel, std::span<const sdlc_parameter> parameters, const std::string &name,
                     const std::string &role);

/// The two sides of `NAME=VALUE`.
struct Assignment {
  explicit Assignment(const std::string &word);
  std::string name;
  std::string value;
};

} // namespace sdlc::program
