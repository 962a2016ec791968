#include "tools/sdlc/variant.h"

#include "runtime/core/error.h"
#include "runtime/formats/peek.h"
#include "runtime/program/parameters.h"
#include "runtime/program/suggest.h"
#include "tools/sdlc/files.h"
#include "tools/sdlc/manual.h"

#include <algorithm>
#include <map>

namespace sdlc::tool {
namespace {

using program::Assignment;

std::optional<formats::StoredKind> kindOfInput(const std::string &name, const CompileOptions &options) {
  for (const std::string &text : options.inputs) {
    const Assignment word(text);
    const std::vector<std::string> names = word.names();
    if (const auto found = std::ranges::find(names, name); found != names.end())
      return formats::peek(word.withHome(), found - names.begin(), names.size());
  }
  return std::nullopt;
}

struct Traits {
  std::string storage, precision;
};

void applyOverride(const Assignment &type, std::map<std::string, Traits> &inputs) {
  if (!inputs.contains(type.name))
    rt::fail("--type {}={}: the kernel has no input of that name whose type follows its file", type.name, type.value);
  for (const std::string &trait : split(type.value, ',')) {
    const std::vector<std::string> known{"dense", "sparse", "float32", "float64"};
    if (std::ranges::count(known, trait) == 0)
      throw program::UsageError(
          fmt::format("--type {} cannot be '{}'; {}", type.name, trait, program::suggest(trait, known, "choices")));
    (trait.starts_with("float") ? inputs[type.name].precision : inputs[type.name].storage) = trait;
  }
}

} // namespace

Command storedTypes(const CompileOptions &options) {
  std::map<std::string, Traits> inputs;
  for (const std::vector<std::string> &names : storedInputs(readFile(options.source))) {
    Traits &traits = inputs[names[0]];
    const std::optional<formats::StoredKind> kind = kindOfInput(names[0], options);
    if (!kind)
      continue;
    const auto isWider = [&](const std::string &name) { return !kindOfInput(name, options).value_or(*kind).float32; };
    const bool wide =
        !kind->float32 || traits.precision == "float64" || std::any_of(names.begin() + 1, names.end(), isWider);
    traits = {kind->sparse ? "sparse" : "dense", wide ? "float64" : "float32"};
  }
  for (const std::string &type : options.types)
    applyOverride(Assignment(type), inputs);
  std::string list;
  for (const auto &[name, traits] : inputs)
    list += fmt::format("{0}.{1}.{0}.{2}.", name, traits.storage, traits.precision);
  return inputs.empty() ? Command{} : Command{"SDLC_STORED=\"." + list + '"'};
}

bool hasVariants(const Signatures &signatures) {
  return std::ranges::any_of(signatures.all(), [](const sdlc_kernel &kernel) {
    return kernel.option_count > 0 || kernel.progress != SDLC_NO_PROGRESS;
  });
}

Command variantOf(const sdlc_kernel &kernel, const CompileOptions &options) {
  std::map<std::string, std::string> given;
  for (const std::string &text : options.inputs) {
    const Assignment word(text);
    for (const std::string &name : word.names())
      if (program::findOption(kernel, name) != nullptr && !given.emplace(name, word.value).second)
        rt::fail("input {} is given twice; remove one", name);
  }
  Command words{kernel.name};
  for (const auto &[name, value] : given) {
    const sdlc_option &option = *program::findOption(kernel, name);
    const bool isArray = *option.words == '\0';
    if (!isArray)
      program::checkWord(option, value);
    if (isArray || value != option.value)
      words.push_back(name + '=' + (isArray ? "given" : value));
  }
  // Another variant may report progress although the default one does not.
  if (options.progress && (kernel.progress != SDLC_NO_PROGRESS || words.size() > 1))
    words.emplace_back("--progress");
  return words.size() > 1 ? words : Command{};
}

void refuseRunTimeInputs(const program::CommandLine &line, const Signatures &signatures,
                         const CompileOptions &options) {
  std::vector<std::string> known;
  for (const std::vector<std::string> &names : storedInputs(readFile(options.source)))
    known = known + names;
  for (const std::string &text : options.inputs) {
    const Assignment word(text);
    const std::string name = word.names()[0];
    const auto takesIt = [&](const sdlc_kernel &kernel) { return program::findOption(kernel, name) != nullptr; };
    if (std::ranges::any_of(signatures.all(), takesIt))
      continue;
    if (std::ranges::count(known, name) == 0)
      line.reject(
          fmt::format("'{}' is unexpected; this command takes no inputs but those that choose a variant", text));
    if (!kindOfInput(name, options))
      rt::fail("cannot tell from {} how {} is stored; name a file that can be read, or use --type", word.value, name);
  }
}

} // namespace sdlc::tool
