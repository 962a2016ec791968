#include "runtime/program/inputs.h"

#include "runtime/api/invoke.h"
#include "runtime/formats/labels.h"
#include "runtime/program/suggest.h"

#include <cstdlib>

namespace sdlc::program {
namespace {

/// "A,b" names two inputs, unless the kernel has one of that very name.
std::vector<size_t> positionsOf(const sdlc_kernel &kernel, const std::string &names) {
  for (int k = 0; k < kernel.input_count; ++k)
    if (names == kernel.inputs[k].name)
      return {static_cast<size_t>(k)};
  std::vector<size_t> positions;
  for (size_t begin = 0; begin <= names.size();) {
    const size_t end = std::min(names.find(',', begin), names.size());
    positions.push_back(findParameter(kernel, rt::inputsOf(kernel), names.substr(begin, end - begin), "input"));
    begin = end + 1;
  }
  return positions;
}

/// A shell leaves the ~ of `A,b=~/file` as it is, and some do so after any =.
std::string withHome(const std::string &spec) {
  const char *home = std::getenv("HOME");
  return spec.starts_with("~/") && home != nullptr && !formats::namesFile(spec) ? home + spec.substr(1) : spec;
}

} // namespace

void asArgument(const std::string &name, const std::function<void()> &body) {
  formats::labelled("input " + name, body);
}

Inputs::Inputs(const sdlc_kernel &kernel, std::span<const std::string> words)
    : scalars(kernel.input_count), kernel(kernel) {
  std::vector<bool> given(kernel.input_count);
  for (const std::string &text : words) {
    Assignment word(text);
    word.value = withHome(word.value);
    const std::vector<size_t> positions = positionsOf(kernel, word.name);
    for (size_t position : positions) {
      if (given[position])
        rt::fail("input {} is given twice; remove one", kernel.inputs[position].name);
      given[position] = true;
    }
    asArgument(word.name, [&] { assign(word, positions); });
  }
  std::vector<std::string> missing;
  for (size_t position = 0; position < given.size(); ++position) {
    const sdlc_parameter &parameter = kernel.inputs[position];
    if (given[position])
      continue;
    if (parameter.default_text != nullptr)
      asArgument(parameter.name, [&] { assign(Assignment(fmt::format("_={}", parameter.default_text)), {position}); });
    else
      missing.push_back(fmt::format("input {0} ({1}) is missing; add {0}={2}", parameter.name, describe(parameter),
                                    parameter.rank == 0 ? "VALUE" : "FILE"));
  }
  if (!missing.empty())
    rt::fail("{}", fmt::join(missing, "\n  "));
}

void Inputs::assign(const Assignment &word, const std::vector<size_t> &positions) {
  const sdlc_parameter &first = kernel.inputs[positions[0]];
  const bool isScalar = positions.size() == 1 && first.rank == 0;
  if (isScalar) {
    if (std::optional<formats::Array> scalar = formats::parseScalar(word.value, kindOf(first).dtype)) {
      scalars[positions[0]] = std::move(*scalar);
      return;
    }
  }
  if (formats::namesFile(word.value))
    return files.push_back({word, positions});
  if (formats::parseScalar(word.value, formats::Dtype::Complex128))
    rt::fail("{} is a number; name a file that holds a {}", word.value, describe(first));
  const size_t selection = std::min(word.value.find(':'), word.value.size());
  if (const std::optional<std::string> meant = nearestFile(word.value.substr(0, selection)))
    rt::fail("{}: no such file; did you mean {}{}?", word.value, *meant, word.value.substr(selection));
  if (isScalar)
    rt::fail("'{}' is neither a number nor a file; give a {}", word.value, describe(first));
  rt::fail("{}: no such file; name one that holds a {}", word.value, describe(first));
}

void Inputs::forEachFile(const Reader &read) const {
  for (const File &file : files) {
    std::vector<formats::Wanted> wanted;
    for (size_t position : file.positions)
      wanted.push_back(kindOf(kernel.inputs[position]));
    asArgument(file.word.name, [&] { read(file.word.value, wanted, file.positions); });
  }
}

} // namespace sdlc::program
