#include "runtime/program/inputs.h"

#include "runtime/api/invoke.h"
#include "runtime/formats/labels.h"
#include "runtime/program/suggest.h"

namespace sdlc::program {
namespace {

/// "A,b" names two inputs, unless the kernel has one of that very name.
std::vector<size_t> positionsOf(const sdlc_kernel &kernel, const Assignment &word) {
  for (int k = 0; k < kernel.input_count; ++k)
    if (word.name == kernel.inputs[k].name)
      return {static_cast<size_t>(k)};
  std::vector<size_t> positions;
  for (const std::string &name : word.names()) {
    if (const sdlc_option *option = findOption(kernel, name); option != nullptr && *option->value == '\0')
      rt::fail("this program was built without the input {0}; for one that takes it, add {0}=given to `sdlc build`",
               name);
    positions.push_back(findParameter(kernel, rt::inputsOf(kernel), name, "input"));
  }
  return positions;
}

/// A vector typed as "7,12,40". Empty if the text is no list of numbers.
std::optional<formats::Array> parseList(std::string_view text, formats::Dtype dtype) {
  const auto bytes = std::make_shared<std::vector<char>>();
  while (!text.empty()) {
    const size_t comma = std::min(text.find(','), text.size());
    const std::optional<formats::Array> number = formats::parseScalar(text.substr(0, comma), dtype);
    if (!number)
      return std::nullopt;
    const char *value = static_cast<const char *>(number->values);
    bytes->insert(bytes->end(), value, value + formats::bytesOf(dtype));
    text.remove_prefix(std::min(comma + 1, text.size()));
  }
  return formats::Array{dtype,  {std::ssize(*bytes) / formats::bytesOf(dtype)}, bytes->data(), nullptr, nullptr,
                        {bytes}};
}

/// Whether the word sets an option, which it may only do to the value that the code was made for.
bool isSettled(const sdlc_kernel &kernel, const Assignment &word) {
  const sdlc_option *option = findOption(kernel, word.name);
  if (option == nullptr || *option->words == '\0')
    return false;
  checkWord(*option, word.value);
  if (word.value != option->value)
    rt::fail("this program was built for {0}={1}; for another, add {0}={2} to `sdlc build`", word.name, option->value,
             word.value);
  return true;
}

} // namespace

void asArgument(const std::string &name, const std::function<void()> &body) {
  formats::labelled("input " + name, body);
}

Inputs::Inputs(const sdlc_kernel &kernel, std::span<const std::string> words)
    : typed(kernel.input_count), kernel(kernel) {
  std::vector<bool> given(kernel.input_count);
  for (const std::string &text : words) {
    Assignment word(text);
    if (isSettled(kernel, word))
      continue;
    word.value = word.withHome();
    const std::vector<size_t> positions = positionsOf(kernel, word);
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
      typed[positions[0]] = std::move(*scalar);
      return;
    }
  }
  if (formats::namesFile(word.value))
    return files.push_back({word, positions});
  // One number for a vector of real numbers is more likely a mistake than a list.
  if (positions.size() == 1 && first.rank == 1 &&
      (first.dtype.code == kDLInt || word.value.find(',') != std::string::npos)) {
    if (std::optional<formats::Array> vector = parseList(word.value, kindOf(first).dtype)) {
      typed[positions[0]] = std::move(*vector);
      return;
    }
  }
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
