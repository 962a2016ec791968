#include "runtime/program/suggest.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <vector>

namespace sdlc::program {
namespace {

/// The insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`, ignoring case.
size_t editDistance(const std::string &a, const std::string &b) {
  const auto same = [&](size_t i, size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) == std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::vector<size_t> older(b.size() + 1), old(b.size() + 1), row(b.size() + 1);
  for (size_t i = 0; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    for (size_t j = 0; j <= b.size(); ++j) {
      row[j] = i == 0 || j == 0 ? i + j : std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j))
        row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

} // namespace

std::optional<std::string> nearest(const std::string &word, std::span<const std::string> known) {
  const size_t letters = word.size() - std::min(word.find_first_not_of('-'), word.size());
  const size_t tolerance = (letters + 1) / 3;
  const auto distance = [&](const std::string &name) {
    const bool abbreviates = std::min(letters, name.size()) >= 3 && (name.starts_with(word) || word.starts_with(name));
    return std::min(editDistance(word, name), abbreviates ? tolerance : SIZE_MAX);
  };
  const auto best = std::ranges::min_element(known, {}, distance);
  return best != known.end() && distance(*best) <= tolerance ? std::optional(*best) : std::nullopt;
}

std::string suggest(const std::string &word, std::span<const std::string> known, const std::string &kinds) {
  if (const std::optional<std::string> meant = nearest(word, known))
    return fmt::format("did you mean {}?", *meant);
  return known.empty() ? fmt::format("there are no {}", kinds)
                       : fmt::format("the {} are {}", kinds, fmt::join(known, ", "));
}

std::optional<std::string> nearestFile(const std::string &path) {
  namespace fs = std::filesystem;
  const fs::path folder = fs::path(path).parent_path();
  const std::string name = fs::path(path).filename();
  std::vector<std::string> names;
  std::error_code unreadable;
  for (const fs::path &file : fs::directory_iterator(folder / ".", unreadable)) {
    // An extension is no evidence: b.npy is not a misspelling of x.npy. A missing one is the likeliest mistake.
    const std::string other = file.filename();
    if (other.starts_with(name + '.'))
      return folder / other;
    const std::string stem = other.substr(0, other.find('.'));
    if (other != name && nearest(name.substr(0, name.find('.')), {&stem, 1}))
      names.push_back(other);
  }
  std::ranges::sort(names);
  const std::optional<std::string> meant = nearest(name, names);
  return meant ? std::optional<std::string>(folder / *meant) : std::nullopt;
}

} // namespace sdlc::program
