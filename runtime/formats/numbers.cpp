#include "runtime/formats/numbers.h"

#include "runtime/core/error.h"
#include "runtime/formats/digits.h"
#include "runtime/formats/elements.h"
#include "runtime/formats/storage.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace sdlc::formats {
namespace {

char toLower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

/// The three spellings of Python, R and JSON.
const char *scanTruth(std::string_view text, bool &value) {
  static constexpr std::array<std::string_view, 3> kTrue{"True", "TRUE", "true"}, kFalse{"False", "FALSE", "false"};
  value = text.starts_with('T') || text.starts_with('t');
  for (const std::string_view word : value ? kTrue : kFalse)
    if (text.starts_with(word))
      return text.data() + word.size();
  return nullptr;
}

template <class T> const char *scanPlain(const char *p, const char *end, char decimalMark, T &element) {
  if constexpr (std::is_integral_v<T>) {
    int64_t value = 0;
    const auto [stop, error] = std::from_chars(p, end, value);
    if (error != std::errc{} || !canHold<T>(value))
      return nullptr;
    element = static_cast<T>(value);
    return end - stop >= 2 && stop[0] == decimalMark && stop[1] == '0' ? stop + 2 : stop;
  } else {
    decltype(std::real(T{})) value = 0;
    const fast_float::parse_options options(fast_float::chars_format::general, decimalMark);
    const auto [stop, error] = fast_float::from_chars_advanced(p, end, value, options);
    // An infinity that ends in a digit has overflowed.
    if (error != std::errc{} || (std::isinf(value) && stop[-1] <= '9'))
      return nullptr;
    element = value;
    return stop;
  }
}

template <class T>
[[gnu::noinline]] const char *scanLong(const char *p, const char *end, char decimalMark, void *element) {
  p += end - p >= 2 && *p == '+' && isDigit(p[1]) ? 1 : 0;
  if (const char *stop = scanPlain(p, end, decimalMark, *static_cast<T *>(element)))
    return stop;
  bool truth = false;
  const char *stop = scanTruth({p, end}, truth);
  *static_cast<T *>(element) = truth;
  return stop;
}

template <class T>
[[gnu::flatten, gnu::always_inline]] inline const char *scanAs(const char *p, const char *end, char decimalMark,
                                                               void *element) {
  if constexpr (std::is_floating_point_v<T>)
    if (const char *stop = scanShortReal(p, end, decimalMark, *static_cast<T *>(element)))
      return stop;
  return scanLong<T>(p, end, decimalMark, element);
}

template <class T>
size_t scanCellsAs(const char *&next, const char *end, char decimalMark, char delimiter, void *elements, size_t count) {
  size_t done = 0;
  const char *p = next;
  for (; done < count; ++done) {
    const char *stop = scanAs<T>(p, end, decimalMark, static_cast<T *>(elements) + done);
    if (stop == nullptr || *stop != delimiter)
      break;
    stop = delimiter == '\t' ? stop + 1 : skipBlanks(stop + 1);
    if (*stop == '\n')
      break;
    p = stop;
  }
  next = p;
  return done;
}

/// A number's parts in the spelling of `from_chars`.
struct Spelling {
  std::string real;
  std::optional<std::string> imaginary;
};

bool normalizeReal(std::string &text) {
  if (text.starts_with('+') && !text.starts_with("+-"))
    text.erase(0, 1);
  double value = 0;
  const char *end = text.data() + text.size();
  const auto [stop, error] = fast_float::from_chars(text.data(), end, value);
  return stop == end && error != std::errc::invalid_argument;
}

std::optional<Spelling> spellingOf(std::string_view word, char decimalMark) {
  std::string text = lowerCase(word);
  if (text == "true" || text == "false")
    return Spelling{text == "true" ? "1" : "0"};
  if (decimalMark != '.' && text.find('.') != std::string::npos)
    return std::nullopt;
  std::ranges::replace(text, decimalMark, '.');
  std::ranges::replace(text, 'd', 'e');
  constexpr std::string_view kMinusSign = "\u2212";
  for (int count = 0; count < 4 && text.find(kMinusSign) != std::string::npos; ++count)
    text.replace(text.find(kMinusSign), kMinusSign.size(), "-");
  if (text.starts_with('(') && text.ends_with("j)"))
    text = text.substr(1, text.size() - 2);
  if (!text.ends_with('j') && !text.ends_with('i'))
    return normalizeReal(text) ? std::optional(Spelling{text}) : std::nullopt;

  text.pop_back();
  size_t sign = text.size();
  while (sign > 0 && !((text[sign] == '+' || text[sign] == '-') && text[sign - 1] != 'e'))
    --sign;
  Spelling parts{sign == 0 ? "0" : text.substr(0, sign), text.substr(sign)};
  return normalizeReal(parts.real) && normalizeReal(*parts.imaginary) ? std::optional(parts) : std::nullopt;
}

template <class T> bool storeReal(const std::string &text, T &element) {
  const char *end = text.data() + text.size();
  if constexpr (std::is_floating_point_v<T>) {
    fast_float::from_chars(text.data(), end, element);
    return !std::isinf(element) || text.find("inf") != std::string::npos;
  } else {
    double rounded = 0;
    fast_float::from_chars(text.data(), end, rounded);
    // Only a long double has the digits of every int64.
    const long double value = std::abs(rounded) < 0x1p40 ? rounded : std::strtold(text.c_str(), nullptr);
    if (!canHold<T>(value))
      return false;
    element = static_cast<T>(value);
    return true;
  }
}

} // namespace

std::string_view trim(std::string_view text) {
  const auto isVisible = [](char c) { return c > ' ' && c < '\x7F'; };
  for (size_t before = 0; before != text.size() && !text.empty() && !(isVisible(text[0]) && isVisible(text.back()));) {
    before = text.size();
    for (const std::string_view space : {" ", "\t", "\u00A0"}) {
      if (text.starts_with(space))
        text.remove_prefix(space.size());
      if (text.ends_with(space))
        text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string lowerCase(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), toLower);
  return lower;
}

bool isOneOfIgnoringCase(std::string_view word, std::span<const std::string_view> choices) {
  return std::ranges::any_of(choices,
                             [&](std::string_view choice) { return std::ranges::equal(word, choice, {}, toLower); });
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char c : text) {
    if (c == separator)
      parts.emplace_back();
    else
      parts.back() += c;
  }
  return parts;
}

std::string quote(std::string_view text) {
  constexpr size_t kLongest = 48;
  std::string shown(text.substr(0, kLongest));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  return fmt::format("'{}{}'", shown, text.size() > kLongest ? "..." : "");
}

std::string listNames(std::span<const std::string> names) {
  constexpr size_t kMost = 12;
  std::string list = names.empty() ? "none" : "";
  for (const std::string &name : names.first(std::min(names.size(), kMost)))
    list += (list.empty() ? "" : ", ") + quote(name);
  return names.size() > kMost ? fmt::format("{} and {} more", list, names.size() - kMost) : list;
}

bool isNumber(std::string_view word, char decimalMark) { return spellingOf(word, decimalMark).has_value(); }

NumberParser::NumberParser(Dtype dtype, char decimalMark)
    : scanner(withType(dtype, []<class T>(T) { return &scanAs<T>; })),
      cellScanner(withType(dtype, []<class T>(T) { return &scanCellsAs<T>; })), type(dtype), bytes(bytesOf(dtype)),
      decimalMark(decimalMark) {}

void NumberParser::parse(std::string_view word, void *element) const {
  if (word.empty())
    rt::fail("a number is missing");
  const std::optional<Spelling> spelling = spellingOf(word, decimalMark);
  if (!spelling)
    rt::fail("{} is not a number", quote(word));
  if (spelling->imaginary)
    requireComplex(type);
  withPartType(type, [&]<class T>(T) {
    T *parts = static_cast<T *>(element);
    if (!storeReal(spelling->real, parts[0]) ||
        (isComplex(type) && !storeReal(spelling->imaginary.value_or("0"), parts[1])))
      failToHold(type, quote(word));
  });
}

int64_t parseInteger(std::string_view word) {
  int64_t value = 0;
  if (!word.empty() && !isNumber(word))
    rt::fail("{} is not an integer", quote(word));
  NumberParser(Dtype::Int64).parse(word, &value);
  return value;
}

std::optional<Array> parseScalar(std::string_view text, Dtype dtype) {
  if (!isNumber(text))
    return std::nullopt;
  Storage value(bytesOf(dtype));
  NumberParser(dtype).parse(text, value.data());
  return denseArray(dtype, {}, std::move(value));
}

} // namespace sdlc::formats
