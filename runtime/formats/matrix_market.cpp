#include "runtime/formats/matrix_market.h"

#include "runtime/core/error.h"
#include "runtime/formats/csr.h"
#include "runtime/formats/digits.h"
#include "runtime/formats/elements.h"
#include "runtime/formats/layout.h"
#include "runtime/formats/lines.h"
#include "runtime/formats/numbers.h"

#include <algorithm>

namespace sdlc::formats {
namespace {

using Header = MatrixMarketHeader;

std::vector<std::string> wordsOf(std::string_view line) {
  std::vector<std::string> words;
  for (const char *p = skipBlanks(line.data()); *p != '\n' && words.size() < 8; p = skipBlanks(wordAt(p).end()))
    words.push_back(lowerCase(wordAt(p)));
  return words;
}

size_t oneOf(const std::string &word, const std::vector<std::string> &choices) {
  const auto found = std::ranges::find(choices, word);
  if (found == choices.end())
    rt::fail("the banner has {} where one of {} belongs", quote(word), listNames(choices));
  return found - choices.begin();
}

void parseBanner(std::string_view line, Header &header) {
  const std::vector<std::string> words = wordsOf(line);
  if (!startsWithMatrixMarketBanner(line) || words.size() != 5)
    rt::fail("expected a banner such as '%%MatrixMarket matrix coordinate real general', but found {}", quote(line));
  oneOf(words[1], {"matrix"});
  header.coordinate = oneOf(words[2], {"array", "coordinate"}) == 1;
  oneOf(words[3], {"real", "integer", "complex", "pattern", "double", "unsigned-integer"});
  header.numbersPerValue = words[3] == "pattern" ? 0 : words[3] == "complex" ? 2 : 1;
  header.symmetry = static_cast<Symmetry>(oneOf(words[4], {"general", "symmetric", "skew-symmetric", "hermitian"}));
  if (!header.coordinate && header.numbersPerValue == 0)
    rt::fail("a pattern matrix must be in coordinate format");
}

void parseSizes(std::string_view line, Header &header) {
  std::vector<std::string> words = wordsOf(line);
  words.erase(std::ranges::find_if(words, [](const std::string &word) { return word[0] == '%'; }), words.end());
  if (words.size() != (header.coordinate ? 3 : 2))
    rt::fail("expected the numbers of rows{}, but found {}",
             header.coordinate ? ", columns and entries" : " and columns", quote(line));
  header.rows = parseInteger(words[0]);
  header.columns = parseInteger(words[1]);
  if (header.symmetry != Symmetry::General && header.rows != header.columns)
    rt::fail("a {} x {} matrix is not square, so its symmetry must be 'general'", header.rows, header.columns);
  if (header.coordinate) {
    checkSparseShape(header.rows, header.columns);
    header.entries = parseInteger(words[2]);
    if (header.entries < 0)
      rt::fail("the number of entries is {}", header.entries);
  } else {
    header.entries = countOf({{header.rows, header.columns}});
    if (header.symmetry != Symmetry::General)
      header.entries = (header.entries + (header.symmetry == Symmetry::Skew ? -header.rows : header.rows)) / 2;
  }
}

void readHeader(Lines &lines, Header &header) {
  bool hasBanner = false;
  while (const std::optional<std::string_view> line = lines.next()) {
    const char first = *skipBlanks(line->data());
    if (first == '\n' || (hasBanner && first == '%'))
      continue;
    try {
      if (hasBanner)
        return parseSizes(*line, header);
      parseBanner(*line, header);
      hasBanner = true;
    } catch (const rt::Error &error) {
      failAtLine(lines.count(), error.what());
    }
  }
  failAtLine(lines.count(), "the file ends before the line that gives the matrix's size");
}

/// The entries read so far.
struct Body {
  int64_t entries = 0;
  Triplets triplets;                      ///< A stored triangle uses only the values.
  std::optional<ColumnMajorBuilder> full; ///< For a general array.
};

class EntryParser : public LineParser {
public:
  EntryParser(const Header &header, Dtype dtype, Body &body)
      : header(header), body(body), bytes(bytesOf(dtype)), number(header.numbersPerValue == 2 ? partOf(dtype) : dtype) {
    number.parse("1", &one);
  }

  const char *parseLine(const char *p, const char *end) override {
    p = skipBlanks(p);
    if (*p == '\n' || *p == '%')
      return nextLine(p, end);
    if (header.coordinate) {
      p = takeIndex(p, end, header.rows, "row", own.rows);
      p = takeIndex(p, end, header.columns, "column", own.columns);
    }
    char *value = own.values.extend(bytes);
    if (header.numbersPerValue == 0)
      std::memcpy(value, &one, bytes);
    for (int part = 0; part < header.numbersPerValue; ++part)
      p = skipBlanks(number.take(p, end, value + part * number.elementBytes()));
    if (*p != '\n' && *p != '%')
      rt::fail("{} follows a complete entry; check the banner's format and field", quote(wordAt(p)));
    return nextLine(p, end);
  }

  void check() const override {
    if (own.values.size() / bytes > header.entries - body.entries)
      rt::fail("there are more entries than the {} that the header gives", header.entries);
  }

  void commit(double fractionRead) override {
    const int64_t count = own.values.size() / bytes;
    if (body.full) {
      body.full->append(own.values.data(), count);
      own.values.clear();
    }
    body.triplets.rows.drain(own.rows, fractionRead);
    body.triplets.columns.drain(own.columns, fractionRead);
    body.triplets.values.drain(own.values, fractionRead);
    body.entries += count;
  }

private:
  static const char *takeIndex(const char *p, const char *end, int64_t extent, const char *axis, Storage &indices) {
    int64_t index = 0;
    const char *stop = scanDigits(p, end, index);
    if (stop == p || !endsWord(*stop)) {
      index = parseInteger(wordAt(p));
      stop = wordAt(p).end();
    }
    if (index < 1 || index > extent)
      rt::fail("the {} index {} is outside 1 to {}{}", axis, index, extent,
               index == 0 ? "; Matrix Market counts from 1" : "");
    indices.push(static_cast<int32_t>(index - 1));
    return skipBlanks(stop);
  }

  const Header header;
  Body &body;
  int64_t bytes;
  NumberParser number;
  std::complex<double> one; ///< Room for an element of any type.
  Triplets own;
};

Array expandTriangle(const Header &header, Dtype dtype, const Storage &triangle) {
  const int64_t n = header.rows, bytes = bytesOf(dtype);
  Storage full(n * n * bytes);
  const char *stored = triangle.data();
  for (int64_t column = 0; column < n; ++column) {
    char *diagonal = full.data() + (column * n + column) * bytes;
    std::memset(diagonal, 0, bytes);
    if (header.symmetry != Symmetry::Skew)
      std::memcpy(diagonal, std::exchange(stored, stored + bytes), bytes);
    mirror(header.symmetry, dtype, stored, diagonal + bytes, n - column - 1);
    for (int64_t below = 1; below < n - column; ++below, stored += bytes)
      std::memcpy(diagonal + below * n * bytes, stored, bytes);
  }
  return denseArray(dtype, {n, n}, std::move(full));
}

} // namespace

bool startsWithMatrixMarketBanner(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t\r\n%")));
  return lowerCase(text.substr(0, 12)) == "matrixmarket";
}

MatrixMarketHeader::MatrixMarketHeader(Lines &lines, Dtype dtype) {
  readHeader(lines, *this);
  if (numbersPerValue == 2)
    requireComplex(dtype);
}

Triplets MatrixMarketHeader::readEntries(Lines &lines, Dtype dtype, int64_t entriesBefore,
                                         const Request &request) const {
  Body body{entriesBefore};
  lines.parseRest(request, [&] { return std::make_unique<EntryParser>(*this, dtype, body); });
  return std::move(body.triplets);
}

void MatrixMarketHeader::requireAll(int64_t found, int64_t lines) const {
  if (found < entries)
    failAtLine(lines, fmt::format("the file ends after {} entries, but the header gives {}; is it cut short?", found,
                                  entries));
}

Array readMatrixMarket(Source &source, Dtype dtype, const Request &request) {
  Lines lines(source);
  const Header header(lines, dtype);
  Body body;
  // A file too short for its entries is read only to count them.
  const Source::PlainFile file = source.plainFile();
  if (!header.coordinate && header.symmetry == Symmetry::General &&
      (file.descriptor < 0 || header.entries < file.bytes))
    body.full.emplace(dtype, std::vector{header.rows, header.columns});
  lines.parseRest(request, [&] { return std::make_unique<EntryParser>(header, dtype, body); });
  header.requireAll(body.entries, lines.count());
  if (header.coordinate)
    return fromTriplets(dtype, header.rows, header.columns, std::move(body.triplets), header.symmetry, request.team);
  if (body.full)
    return denseArray(dtype, {header.rows, header.columns}, std::move(*body.full).finish());
  return expandTriangle(header, dtype, body.triplets.values);
}

std::string formatMatrixMarketHeader(const Outline &array) {
  const char kind = encodingOf(array.dtype).kind;
  return fmt::format("%%MatrixMarket matrix {} {} general\n{} {}{}\n", array.entries ? "coordinate" : "array",
                     kind == 'c'   ? "complex"
                     : kind == 'f' ? "real"
                                   : "integer",
                     array.shape.empty() ? 1 : array.shape[0], array.shape.size() < 2 ? 1 : array.shape[1],
                     array.entries ? fmt::format(" {}", *array.entries) : "");
}

void printMatrixMarketPlace(std::string &text, int64_t row, int64_t column) {
  for (const int64_t index : {row, column}) {
    printInteger(text, index + 1);
    text += ' ';
  }
}

Printer matrixMarketPrinter(const Array &array) {
  const int64_t rows = array.shape.empty() ? 1 : array.shape[0], columns = array.shape.size() < 2 ? 1 : array.shape[1];
  return [=](std::string &text, int64_t begin, int64_t end) {
    int64_t row = array.isSparse() ? rowOfEntry(array, begin) : 0;
    for (int64_t k = begin; k < end; ++k) {
      if (array.isSparse()) {
        while (array.offsets[row + 1] <= k)
          ++row;
        printMatrixMarketPlace(text, row, array.indices[k]);
      }
      printElement(text, array, array.isSparse() ? k : k % rows * columns + k / rows, false);
      text += '\n';
    }
  };
}

} // namespace sdlc::formats
