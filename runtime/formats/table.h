#pragma once

// CSV, TSV and columns separated by blanks.

#include "runtime/formats/lines.h"
#include "runtime/formats/sink.h"

namespace sdlc::formats {

/// The rows that a spreadsheet's user may have added below the data.
struct Totals {
  /// Those of the lines that follow.
  void add(const Totals &later) { *this = {count + later.count, later.last ? later.last : last}; }

  int64_t count = 0;
  std::optional<bool> last; ///< Whether the last row is one; empty before any row.
};

struct Table;

class TableReader {
public:
  /// Leaves `lines`, which are quoted, at the first row of data.
  TableReader(Lines &lines, const Request &request);

  struct Rows {
    std::vector<Array> arrays; ///< One matrix of selected columns for each wanted array.
    Totals totals;
  };
  /// Of any run of the rows.
  Rows readRows(Lines &lines) const;
  /// Takes the whole file's.
  void check(const Totals &totals) const;

private:
  const Request &request;
  std::shared_ptr<const Table> table;
};

std::vector<Array> readTable(Source &source, const Request &request);

/// Prints elements that start at a position of a row-major array of `shape`, with no header. A vector is one column.
Printer tablePrinter(const Array &elements, int64_t firstPosition, std::span<const int64_t> shape, char delimiter);

} // namespace sdlc::formats
