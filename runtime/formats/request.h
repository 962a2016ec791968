#pragma once

#include "runtime/formats/formats.h"

#include <chrono>
#include <map>
#include <mutex>

namespace sdlc::formats {

/// A line on a terminal's standard error that appears after a second, and is erased at the end.
class Progress {
public:
  Progress() = default; ///< Shows nothing.
  explicit Progress(const std::string &path);
  ~Progress();
  void show(double fraction);

private:
  std::string name;
  std::mutex mutex;
  std::chrono::steady_clock::time_point due = std::chrono::steady_clock::time_point::max();
  bool shown = false;
};

/// `PATH:WORD:WORD...`, where each word is an option or selects an array.
struct Spec {
  explicit Spec(const std::string &text);

  std::optional<std::string> option(const std::string &name) const;
  bool flag(const std::string &name) const { return choiceOption(name, {{"yes", 1}, {"no", 0}}) == 1; }
  /// A non-negative integer.
  std::optional<int64_t> countOption(const std::string &name) const;
  /// The value paired with the option's word.
  std::optional<char> choiceOption(const std::string &name, const std::map<std::string, char> &choices) const;

  std::string path;
  std::vector<std::string> selections;
  std::map<std::string, std::string> options;
};

/// The last extension before any of a compressor, in lower case and with its dot.
std::string formatExtension(const std::filesystem::path &path);
/// ".gz", ".bz2", ".xz", ".zst", or empty.
std::string compressionExtension(const std::filesystem::path &path);

/// One call of `read`. A reader gives the wanted types; shapes and sparsity are adapted afterwards.
struct Request {
  /// Refuses options other than these and `transpose`.
  void allowOptions(std::string_view format, std::vector<std::string> names) const;
  /// Refuses a selection, and more than one wanted array.
  void requireWholeFile(std::string_view format) const;
  /// What selects the k-th wanted array; empty if a single one is wanted and nothing does.
  std::string selection(size_t k) const;

  const Spec &spec;
  std::span<const Wanted> wanted;
  rt::Team &team;
  Progress &progress;
};

} // namespace sdlc::formats
