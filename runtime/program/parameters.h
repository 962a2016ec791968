#pragma once

#include "runtime/api/kernel.h"
#include "runtime/formats/formats.h"

#include <span>
#include <string>

namespace sdlc::program {

formats::Wanted kindOf(const sdlc_parameter &parameter);

/// Such as "float64 vector".
std::string describe(const sdlc_parameter &parameter);

inline std::span<const sdlc_option> optionsOf(const sdlc_kernel &kernel) {
  return {kernel.options, static_cast<size_t>(kernel.option_count)};
}
/// Null if the kernel has none of that name.
const sdlc_option *findOption(const sdlc_kernel &kernel, const std::string &name);
/// Refuses a word that is not among the option's choices.
void checkWord(const sdlc_option &option, const std::string &word);

/// One entry of a table in `--help`, with its text wrapped.
std::string helpRow(const std::string &name, const std::string &text);

/// The tables of inputs and results for `--help`.
std::string describe(const sdlc_kernel &kernel);

/// The position of `name`, or an Error with a suggestion. `role` is "input" or "result".
size_t findParameter(const sdlc_kernel &kernel, std::span<const sdlc_parameter> parameters, const std::string &name,
                     const std::string &role);

/// The two sides of `NAME=VALUE`.
struct Assignment {
  explicit Assignment(const std::string &word);
  /// "A,b" names two inputs.
  std::vector<std::string> names() const;
  /// A shell leaves the ~ of `A,b=~/file` as it is, and some do so after any =.
  std::string withHome() const;

  std::string name;
  std::string value;
};

} // namespace sdlc::program
