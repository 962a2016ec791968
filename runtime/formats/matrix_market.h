#pragma once

#include "runtime/formats/csr.h"
#include "runtime/formats/lines.h"
#include "runtime/formats/outline.h"
#include "runtime/formats/sink.h"

namespace sdlc::formats {

bool startsWithMatrixMarketBanner(std::string_view text);

struct MatrixMarketHeader {
  MatrixMarketHeader(Lines &lines, Dtype dtype);
  /// Of any run of the later lines. An array's entries have only values, by columns; a symmetric one stores its lower
  /// triangle, without the diagonal if it is skew-symmetric.
  Triplets readEntries(Lines &lines, Dtype dtype, int64_t entriesBefore, const Request &request) const;
  /// Takes the whole file's entries and lines.
  void requireAll(int64_t found, int64_t lines) const;

  bool coordinate = false;
  int numbersPerValue = 1; ///< 0 for a pattern, 2 for a complex matrix.
  Symmetry symmetry = Symmetry::General;
  int64_t rows = 0, columns = 0, entries = 0;
};

Array readMatrixMarket(Source &source, Dtype dtype, const Request &request);

/// A vector is written as one column.
std::string formatMatrixMarketHeader(const Outline &array);
Printer matrixMarketPrinter(const Array &array);
/// What precedes an entry's value. The arguments count from 0.
void printMatrixMarketPlace(std::string &text, int64_t row, int64_t column);

} // namespace sdlc::formats
