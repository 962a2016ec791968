// Where two call stacks part, one function has made two calls. Debug information gives the line and column of each,
// and the punctuation between them says whether C++ orders them.

#include "draw_order.h"

#include "../src/tracer.h"

#include <elfutils/libdw.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>

#include <algorithm>
#include <fstream>

namespace sdlc::core {
namespace {

struct CallSite {
  const char *file;
  int line, column;
};

std::optional<CallSite> callSiteOf(void *returnAddress) {
  static Dwarf *const debug = dwarf_begin(open("/proc/self/exe", O_RDONLY | O_CLOEXEC), DWARF_C_READ);
  const Dwarf_Addr address = reinterpret_cast<Dwarf_Addr>(returnAddress) - 1 - _r_debug.r_map->l_addr;
  Dwarf_Die unitEntry;
  for (Dwarf_CU *unit = nullptr; dwarf_get_units(debug, unit, &unit, nullptr, nullptr, &unitEntry, nullptr) == 0;) {
    Dwarf_Line *row = dwarf_haspc(&unitEntry, address) > 0 ? dwarf_getsrc_die(&unitEntry, address) : nullptr;
    CallSite site{dwarf_linesrc(row, nullptr, nullptr), 0, 0};
    if (site.file != nullptr && dwarf_lineno(row, &site.line) == 0 && dwarf_linecol(row, &site.column) == 0 &&
        site.column > 0)
      return site;
  }
  return std::nullopt;
}

/// The file up to `site`. Where `#line` gives several lines its number, the last of them counts.
std::string textBefore(const CallSite &site) {
  std::ifstream file(site.file);
  std::string text, line;
  size_t length = 0;
  for (long number = 1; std::getline(file, line); ++number) {
    if (number == site.line)
      length = text.size() + std::min<size_t>(site.column - 1, line.size());
    text += line + '\n';
    if (line.starts_with("#line "))
      number = std::strtol(line.c_str() + 6, nullptr, 10) - 1;
  }
  return text.substr(0, length);
}

/// The same text with spaces for comments and for string and character literals.
std::string onlyCode(std::string text) {
  for (size_t at = 0; at < text.size(); ++at) {
    const auto after = [&](const std::string &closer) {
      return std::min(text.find(closer, at + 2), text.size()) + closer.size();
    };
    size_t end = at;
    if (text.compare(at, 2, "//") == 0) {
      end = after("\n");
    } else if (text.compare(at, 2, "/*") == 0) {
      end = after("*/");
    } else if (text.compare(at, 2, "R\"") == 0) {
      end = after(")" + text.substr(at + 2, text.find('(', at) - at - 2) + '"');
    } else if (text[at] == '"' ||
               (text[at] == '\'' && (at == 0 || !std::isalnum(static_cast<unsigned char>(text[at - 1]))))) {
      for (++end; end < text.size() && text[end] != text[at]; ++end)
        end += text[end] == '\\';
      ++end;
    }
    std::fill(text.data() + at, text.data() + std::min(end, text.size()), ' ');
  }
  return text;
}

int nestingOf(char c) {
  return static_cast<int>(c == '(' || c == '[' || c == '{') - static_cast<int>(c == ')' || c == ']' || c == '}');
}

char enclosingBracket(std::string_view code) {
  int depth = 0;
  for (auto c = code.rbegin(); c != code.rend(); ++c)
    if ((depth += nestingOf(*c)) > 0)
      return *c;
  return '{';
}

/// Whether C++ leaves open the order of the call at `first` and the one with which `code` ends.
bool isOrderOpen(std::string_view code, size_t first) {
  // What lies between the two directly inside the innermost bracket that holds both.
  std::string between;
  size_t start = first;
  int depth = 0;
  for (size_t at = first; at < code.size(); ++at) {
    if (depth == 0 && code[at] == ';')
      return false;
    if (depth == 0 && nestingOf(code[at]) == 0)
      between += code[at];
    if ((depth += nestingOf(code[at])) < 0) {
      between.clear();
      start = at + 1;
      depth = 0;
    }
  }
  const auto has = [&](std::initializer_list<const char *> tokens) {
    return std::any_of(tokens.begin(), tokens.end(),
                       [&](const char *token) { return between.find(token) != std::string::npos; });
  };
  // Arguments have no order; braced lists and declarations do.
  if (has({","}))
    return enclosingBracket(code.substr(0, start)) == '(';
  if (has({"&&", "||", "?", "<<", ">>", "->"}))
    return false;
  const bool compares = has({"==", "!=", "<=", ">="});
  for (size_t at = between.find('=', 1); at != std::string::npos; at = between.find('=', at + 1))
    if (between[at + 1] != '=' && std::string_view("=!<>").find(between[at - 1]) == std::string::npos)
      return false; // An assignment evaluates its right side first.
  // Angle brackets come in pairs, so one alone is a comparison.
  return compares || has({"+", "-", "*", "/", "%", "&", "|", "^"}) ||
         std::count(between.begin(), between.end(), '<') != std::count(between.begin(), between.end(), '>');
}

} // namespace

std::vector<void *> callStack() {
  std::vector<void *> frames(256);
  frames.resize(backtrace(frames.data(), static_cast<int>(frames.size())));
  std::reverse(frames.begin(), frames.end());
  return frames;
}

void checkDrawOrder(const std::vector<void *> &earlier, const std::vector<void *> &later) {
  const auto [left, right] = std::mismatch(earlier.begin(), earlier.end(), later.begin(), later.end());
  if (left == earlier.end() || right == later.end())
    return;
  const std::optional<CallSite> a = callSiteOf(*left), b = callSiteOf(*right);
  if (!a || !b || std::string_view(a->file) != b->file)
    return;
  const bool inTextOrder = std::pair(a->line, a->column) < std::pair(b->line, b->column);
  const CallSite first = inTextOrder ? *a : *b, second = inTextOrder ? *b : *a;
  if (isOrderOpen(onlyCode(textBefore(second)), textBefore(first).size()))
    failAt({first.file, first.line},
           "this expression draws twice from one Random, in an order that C++ leaves open; give each draw a statement "
           "of its own, as in: auto u = rng.random(n); auto v = rng.random(n);");
}

} // namespace sdlc::core
