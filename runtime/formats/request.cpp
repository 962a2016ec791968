#include "runtime/formats/request.h"

#include "runtime/core/error.h"
#include "runtime/formats/numbers.h"

#include <unistd.h>

#include <algorithm>

namespace sdlc::formats {
namespace {

using namespace std::chrono_literals;

/// The length of the longest start of `text` that ends before a colon, or at the end, and names something.
size_t pathLength(const std::string &text) {
  for (size_t length = text.size(); length != 0 && length != std::string::npos; length = text.rfind(':', length - 1))
    if (access(text.substr(0, length).c_str(), F_OK) == 0)
      return length;
  return 0;
}

} // namespace

Progress::Progress(const std::string &path)
    : name(quote(std::filesystem::path(path).filename().string())),
      due(isatty(STDERR_FILENO) != 0 ? std::chrono::steady_clock::now() + 1s : decltype(due)::max()) {}

Progress::~Progress() {
  if (shown)
    std::fputs("\r\033[K", stderr);
}

void Progress::show(double fraction) {
  const std::scoped_lock lock(mutex);
  if (const auto now = std::chrono::steady_clock::now(); now >= due) {
    std::fprintf(stderr, "\rreading %s: %.0f%%\033[K", name.c_str(), 100 * fraction);
    due = now + 200ms;
    shown = true;
  }
}

bool namesFile(const std::string &spec) { return pathLength(spec) > 0; }

Spec::Spec(const std::string &text) {
  const size_t length = pathLength(text);
  path = text.substr(0, length > 0 ? length : text.find(':'));
  if (path.size() == text.size())
    return;
  for (const std::string &word : split(text.substr(path.size() + 1), ':')) {
    const size_t equals = word.starts_with('/') ? std::string::npos : word.find('=');
    if (equals != std::string::npos)
      options[word.substr(0, equals)] = word.substr(equals + 1);
    else if (word == "transpose" || word == "zero-based")
      options[word] = "yes";
    else if (!word.empty())
      selections.push_back(word);
  }
}

std::optional<std::string> Spec::option(const std::string &name) const {
  const auto found = options.find(name);
  return found == options.end() ? std::nullopt : std::optional(found->second);
}

std::optional<int64_t> Spec::countOption(const std::string &name) const {
  const std::optional<std::string> word = option(name);
  if (word && (word->empty() || !std::ranges::all_of(*word, isDigit)))
    rt::fail("the option {} takes a count, not {}", name, quote(*word));
  return word ? std::optional(parseInteger(*word)) : std::nullopt;
}

std::optional<char> Spec::choiceOption(const std::string &name, const std::map<std::string, char> &choices) const {
  const std::optional<std::string> word = option(name);
  if (!word)
    return std::nullopt;
  std::vector<std::string> words;
  for (const auto &[choice, value] : choices) {
    if (choice == *word)
      return value;
    words.push_back(choice);
  }
  rt::fail("the option {} takes one of {}, not {}", name, listNames(words), quote(*word));
}

std::string compressionExtension(const std::filesystem::path &path) {
  const std::string last = lowerCase(path.extension().string());
  return last == ".gz" || last == ".bz2" || last == ".xz" || last == ".zst" ? last : "";
}

std::string formatExtension(const std::filesystem::path &path) {
  return lowerCase((compressionExtension(path).empty() ? path : path.stem()).extension().string());
}

void Request::allowOptions(std::string_view format, std::vector<std::string> names) const {
  names.emplace_back("transpose");
  for (const auto &[name, value] : spec.options)
    if (std::ranges::count(names, name) == 0)
      rt::fail("{} has no option {}; its options are {}", format, quote(name), listNames(names));
}

void Request::requireWholeFile(std::string_view format) const {
  if (wanted.size() != 1)
    rt::fail("{} holds one array, but {} are wanted; give each input its own file", format, wanted.size());
  if (!spec.selections.empty())
    rt::fail("{} holds one array, so {} selects nothing; leave it out", format, quote(spec.selections[0]));
}

std::string Request::selection(size_t k) const {
  if (spec.selections.empty() && wanted.size() == 1)
    return "";
  if (spec.selections.size() != wanted.size())
    rt::fail("{} array(s) are wanted, but {} selected; write one selection for each, as in A,b=FILE:FIRST:SECOND",
             wanted.size(), spec.selections.size());
  return spec.selections[k];
}

} // namespace sdlc::formats
