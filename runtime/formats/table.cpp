#include "runtime/formats/table.h"

#include "runtime/core/error.h"
#include "runtime/formats/numbers.h"
#include "runtime/formats/storage.h"
#include "runtime/formats/table_layout.h"

#include <algorithm>

namespace sdlc::formats {
namespace {

struct Matrix {
  NumberParser number;
  int64_t columns;
  Storage values;
};

/// A place that a column's cells go to.
struct Use {
  size_t matrix;
  int64_t byteInRow;
};

struct Table {
  TableLayout layout;
  std::optional<std::string> missing; ///< The number that stands for a missing value.
  std::vector<std::vector<Use>> uses; ///< By column.
  std::vector<Matrix> matrices;
};

class RowParser : public LineParser {
public:
  explicit RowParser(Table &table)
      : table(table), dialect(table.layout.dialect), own(table.matrices.size()), rows(own.size()) {}

  const char *parseLine(const char *p, const char *end) override {
    const char *start = dialect.skipPadding(p);
    if (!isDigit(*start) && *start != '-')
      if (const char *next = dialect.cutRow(p, end, cells); holdsNoData(start))
        return next;
    for (size_t k = 0; k < own.size(); ++k)
      rows[k] = own[k].extend(table.matrices[k].columns * table.matrices[k].number.elementBytes());
    const size_t width = table.uses.size();
    for (size_t column = 0;; ++column) {
      const char *stop = parseCell(column, dialect.skipPadding(p), end);
      p = dialect.nextCell(stop);
      if ((p == nullptr) != (column + 1 == width)) {
        dialect.cutRow(start, end, cells);
        rt::fail("the row has {} cell(s), but the first row has {}", cells.size(), width);
      }
      if (p == nullptr)
        return nextLine(stop, end);
    }
  }

  void commit(double fractionRead) override {
    for (size_t k = 0; k < own.size(); ++k)
      table.matrices[k].values.drain(own[k], fractionRead);
  }

private:
  /// Of the row in `cells`: a comment, a blank line, or the empty cells that spreadsheets leave.
  bool holdsNoData(const char *start) const {
    if (*start == '#')
      return cells.size() != table.uses.size() || endsWord(start[1]);
    return *start == '\n' || (!table.missing && std::ranges::all_of(cells, &std::string_view::empty));
  }

  const char *parseCell(size_t column, const char *p, const char *end) {
    const std::vector<Use> &uses = table.uses[column];
    if (uses.size() == 1 && dialect.decimalMark != dialect.delimiter) {
      const Use use = uses[0];
      if (const char *stop = table.matrices[use.matrix].number.scan(p, end, rows[use.matrix] + use.byteInRow)) {
        stop = dialect.delimiter == ' ' ? stop : dialect.skipPadding(stop);
        if (*stop == '\n' || (*stop == dialect.delimiter && *stop != '\0'))
          return stop;
      }
    }
    const Cell cell = dialect.cellAt(p, end);
    if (cell.end == nullptr)
      rt::fail("the quote that opens {} is never closed", quote(cell.text));
    if (uses.empty() && !cell.text.empty() && table.layout.columns[column].role == TableLayout::Column::Empty)
      rt::fail("{} has the value {}, but is empty in the first rows; add :missing=nan to the file's name to read it",
               table.layout.describe(column), quote(cell.text));
    for (const Use use : uses)
      store(cell.text, column, table.matrices[use.matrix].number, rows[use.matrix] + use.byteInRow);
    return cell.end;
  }

  void store(std::string_view text, size_t column, const NumberParser &number, char *element) const {
    if (number.scan(text.data(), text.end(), element) == text.end())
      return;
    const bool missing = isMissing(text);
    if (missing && !table.missing)
      rt::fail("{} has no value ({}); add :missing=nan, or another number, to the file's name",
               table.layout.describe(column), quote(text));
    try {
      if (missing)
        return NumberParser(number.dtype()).parse(*table.missing, element);
      number.parse(text, element);
    } catch (const rt::Error &error) {
      rt::fail("{}: {}{}", table.layout.describe(column), error.what(), remedyFor(text, column));
    }
  }

  std::string remedyFor(std::string_view text, size_t column) const {
    if (isMissing(text) || isNumber(text, dialect.decimalMark))
      return "";
    if (isNumber(text, dialect.decimalMark == '.' ? ',' : '.'))
      return fmt::format(" with '{}' as the decimal mark; use one mark and no thousands separators, and name the mark "
                         "with :decimal=comma or :decimal=point",
                         dialect.decimalMark);
    const std::string &name = table.layout.columns[column].name;
    return fmt::format("; correct it, or leave the column out, as in FILE:-{}",
                       name.empty() || quote(name).size() != name.size() + 2 ? std::to_string(column) : name);
  }

  Table &table;
  const Dialect dialect;
  std::vector<Storage> own;
  std::vector<char *> rows; ///< Each matrix's current one.
  std::vector<std::string_view> cells;
};

} // namespace

std::vector<Array> readTable(Source &source, const Request &request) {
  request.allowOptions("a table", {"header", "skip", "delimiter", "decimal", "missing"});
  Lines lines(source, true);
  Table table{readTableLayout(lines, request.spec), request.spec.option("missing")};
  if (table.missing && !isNumber(*table.missing))
    rt::fail("the option missing takes a number or nan, not {}", quote(*table.missing));
  table.uses.resize(table.layout.columns.size());
  for (const Wanted &wanted : request.wanted) {
    const size_t matrix = table.matrices.size();
    int64_t columns = 0;
    for (const size_t column : table.layout.select(request.selection(matrix)))
      table.uses[column].push_back({matrix, columns++ * bytesOf(wanted.dtype)});
    table.matrices.push_back({NumberParser(wanted.dtype, table.layout.dialect.decimalMark), columns});
  }
  lines.parseRest(request, [&] { return std::make_unique<RowParser>(table); });

  std::vector<Array> arrays;
  for (auto &[number, columns, values] : table.matrices) {
    const int64_t rows = values.size() / number.elementBytes() / columns;
    arrays.push_back(denseArray(number.dtype(), {rows, columns}, std::move(values)));
  }
  return arrays;
}

void writeTable(Sink &sink, const Array &array, char delimiter, rt::Team &team) {
  const int64_t columns = array.shape.size() < 2 ? 1 : array.shape[1];
  writeText(sink, array.size(), team, [&](std::string &text, int64_t begin, int64_t end) {
    for (int64_t k = begin; k < end; ++k) {
      printElement(text, array, k, true);
      text += (k + 1) % columns == 0 ? '\n' : delimiter;
    }
  });
}

} // namespace sdlc::formats
