#include "runtime/program/parameters.h"

#include "runtime/api/invoke.h"
#include "runtime/api/tensor.h"
#include "runtime/program/command_line.h"
#include "runtime/program/suggest.h"

#include <algorithm>
#include <cstdlib>

namespace sdlc::program {

static std::vector<std::string> split(const std::string &text, char separator) {
  std::vector<std::string> parts(1);
  for (char c : text) {
    if (c == separator)
      parts.emplace_back();
    else
      parts.back() += c;
  }
  return parts;
}

formats::Wanted kindOf(const sdlc_parameter &parameter) {
  return {formats::dtypeNamed(rt::nameOf(parameter.dtype)).value(), parameter.rank, parameter.sparse};
}

std::string describe(const sdlc_parameter &parameter) {
  constexpr const char *kNouns[] = {"scalar", "vector", "matrix"};
  return fmt::format("{}{} {}", parameter.sparse ? "sparse " : "", rt::nameOf(parameter.dtype),
                     parameter.rank < 3 ? kNouns[parameter.rank] : fmt::format("array of rank {}", parameter.rank));
}

const sdlc_option *findOption(const sdlc_kernel &kernel, const std::string &name) {
  for (const sdlc_option &option : optionsOf(kernel))
    if (name == option.name)
      return &option;
  return nullptr;
}

void checkWord(const sdlc_option &option, const std::string &word) {
  const std::vector<std::string> words = split(option.words, '|');
  if (std::ranges::count(words, word) == 0)
    rt::fail("{} cannot be '{}'; {}", option.name, word, suggest(word, words, "choices"));
}

std::string helpRow(const std::string &name, const std::string &text) {
  constexpr size_t kIndent = 20, kWidth = 100;
  std::string rows, row = fmt::format("  {:<{}}", name, kIndent - 2);
  for (const std::string &word : split(text, ' ')) {
    if (row.size() + 1 + word.size() > kWidth && row.size() > kIndent) {
      rows += row + '\n';
      row.assign(kIndent, ' ');
    }
    row += ' ' + word;
  }
  return rows + row + '\n';
}

std::string describe(const sdlc_kernel &kernel) {
  const auto meaning = [](const char *text) {
    return text != nullptr && *text != '\0' ? ": " + std::string(text) : "";
  };
  std::string text;
  const auto table = [&](const char *title, std::span<const sdlc_parameter> parameters) {
    text += fmt::format("\n{} of {}:\n", title, kernel.name);
    for (const sdlc_parameter &parameter : parameters)
      text += helpRow(parameter.name,
                      describe(parameter) +
                          (parameter.default_text ? fmt::format(" (default {})", parameter.default_text) : "") +
                          meaning(parameter.meaning));
  };
  table("Inputs", rt::inputsOf(kernel));
  for (const sdlc_option &option : optionsOf(kernel)) {
    if (*option.words != '\0')
      text +=
          helpRow(option.name, fmt::format("one of {} (compiled for {}){}", fmt::join(split(option.words, '|'), ", "),
                                           option.value, meaning(option.meaning)));
    else if (*option.value == '\0')
      text += helpRow(option.name, "optional array (compiled without it)" + meaning(option.meaning));
  }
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
  if (role == "input")
    for (const sdlc_option &option : optionsOf(kernel))
      if (std::ranges::count(names, option.name) == 0)
        names.emplace_back(option.name);
  rt::fail("{} has no {} '{}'; {}", kernel.name, role, name, suggest(name, names, role + "s"));
}

Assignment::Assignment(const std::string &word) {
  const size_t equals = word.find('=');
  if (equals == std::string::npos || equals == 0 || equals + 1 == word.size())
    throw UsageError(fmt::format("'{}' must have the form NAME=VALUE or NAME=FILE, with no spaces around =", word));
  name = word.substr(0, equals);
  value = word.substr(equals + 1);
}

std::vector<std::string> Assignment::names() const { return split(name, ','); }

std::string Assignment::withHome() const {
  const char *home = std::getenv("HOME");
  return value.starts_with("~/") && home != nullptr && !formats::namesFile(value) ? home + value.substr(1) : value;
}

} // namespace sdlc::program
