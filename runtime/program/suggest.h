#pragma once

#include <optional>
#include <span>
#include <string>

namespace sdlc::program {

/// The one of `known` that `word` most likely misspells or abbreviates, if any is near.
std::optional<std::string> nearest(const std::string &word, std::span<const std::string> known);

/// "did you mean x?" if one of `known` is near `word`, and otherwise "the KINDS are x, y".
std::string suggest(const std::string &word, std::span<const std::string> known, const std::string &kinds);

/// A file in the same folder as the absent `path`, with a name near its name.
std::optional<std::string> nearestFile(const std::string &path);

} // namespace sdlc::program
