#include "runtime/program/parameters.h"

#include "runtime/api/invoke.h"
#include "runtime/api/tensor.h"
#include "runtime/program/command_line.h"
#include "runtime/program/suggest.h"

namespace sdlc::program {

formats::Wanted kindOf(const sdlc_parameter &parameter) {
  return {formats::dtypeNamed(rt::nameOf(parameter.dtype)).value(), parameter.rank, parameter.sparse};
}

std::string describe(const sdlc_parameter &parameter) {
  constexpr const char *kNouns[] = {"scalar", "vector", "matrix"};
  return fmt::format("{}{} {}", parameter.sparse ? "sparse " : "", rt::nameOf(parameter.dtype),
                     parameter.rank < 3 ? kNouns[parameter.rank] : fmt::format("array of rank {}", parameter.rank));
}

std::string describe(const sdlc_kernel &kernel) {
  std::string text;
  const auto table = [&](const char *title, std::span<const sdlc_parameter> parameters) {
    text += fmt::format("\n{} of {}:\n", title, kernel.name);
    for (const sdlc_parameter &parameter : parameters)
      text += fmt::format("  {:<18} {}{}\n", parameter.name, describe(parameter),
                          parameter.default_text ? fmt::format(" (default {})", parameter.default_text) : "");
  };
  table("Inputs", rt::inputsOf(kernel));
  table("Results", rt::outputsOf(kernel));
  return text;
}

size_t findParameter(const sdlc_kernel &kernel, std::span<const sdlc_parameter> parameters, const std::string &name,
                     const std::string &role) {
  std::vector<std::string> names;
  for (const sdlc_parameter &parameter : parameters) {
    if (name == parameter.name)
      return names.size();
    names.emplace_back(parameter.name);
  }
  rt::fail("{} has no {} '{}'; {}", kernel.name, role, name, suggest(name, names, role + "s"));
}

Assignment::Assignment(const std::string &word) {
  const size_t equals = word.find('=');
  if (equals == std::string::npos || equals == 0 || equals + 1 == word.size())
    throw UsageError(fmt::format("'{}' must have the form NAME=VALUE or NAME=FILE, with no spaces around =", word));
  name = word.substr(0, equals);
  value = word.substr(equals + 1);
}

} // namespace sdlc::program
