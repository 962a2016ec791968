#pragma once

// Numbers and words in text.

#include "runtime/formats/formats.h"

namespace sdlc::formats {

constexpr bool isBlank(char c) { return c == ' ' || c == '\t'; }
constexpr bool isDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool endsWord(char c) { return isBlank(c) || c == '\n'; }

// These two rely on a '\n' ahead.
inline const char *skipBlanks(const char *p) {
  while (isBlank(*p))
    ++p;
  return p;
}
inline std::string_view wordAt(const char *p) {
  const char *end = p;
  while (!endsWord(*end))
    ++end;
  return {p, end};
}

/// Without spaces at either end, no-break ones included.
std::string_view trim(std::string_view text);
std::string lowerCase(std::string_view text);
/// The `choices` are in lower case.
bool isOneOfIgnoringCase(std::string_view word, std::span<const std::string_view> choices);
std::vector<std::string> split(std::string_view text, char separator);
/// In quotes, shortened and without control characters, for a message.
std::string quote(std::string_view text);
/// The first few names, for a message.
std::string listNames(std::span<const std::string> names);

/// Whether `NumberParser::parse` would see a number in `word`, whatever its size.
bool isNumber(std::string_view word, char decimalMark = '.');

/// Text to elements of one type.
class NumberParser {
public:
  explicit NumberParser(Dtype dtype, char decimalMark = '.');

  /// The quick way: stores the plainly spelled number that starts at `p` and returns its end, or returns null.
  const char *scan(const char *p, const char *end, void *element) const {
    return scanner(p, end, decimalMark, element);
  }
  /// Stores up to `count` such numbers, as long as each is followed by `delimiter` and another cell. Moves `p` to the
  /// first cell left, and returns how many it stored.
  size_t scanCells(const char *&p, const char *end, char delimiter, void *elements, size_t count) const {
    return cellScanner(p, end, decimalMark, delimiter, elements, count);
  }
  bool scanWhole(std::string_view word, void *element) const {
    return !word.empty() && scan(word.data(), word.end(), element) == word.end();
  }
  /// Stores a whole word in any spelling (+1, 1.5D+02, true, 1+2j), or fails with the reason.
  void parse(std::string_view word, void *element) const;

  /// Stores the word at `p` and returns its end.
  const char *take(const char *p, const char *end, void *element) const {
    if (const char *stop = scan(p, end, element); stop != nullptr && endsWord(*stop))
      return stop;
    const std::string_view word = wordAt(p);
    parse(word, element);
    return word.end();
  }

  Dtype dtype() const { return type; }
  int64_t elementBytes() const { return bytes; }

private:
  const char *(*scanner)(const char *, const char *, char, void *);
  size_t (*cellScanner)(const char *&, const char *, char, char, void *, size_t);
  Dtype type;
  int64_t bytes;
  char decimalMark;
};

int64_t parseInteger(std::string_view word);

} // namespace sdlc::formats
