#pragma once

// CSV, TSV and columns separated by blanks.

#include "runtime/formats/request.h"
#include "runtime/formats/sink.h"
#include "runtime/formats/source.h"

namespace sdlc::formats {

/// One matrix of selected columns for each wanted array.
std::vector<Array> readTable(Source &source, const Request &request);
/// Writes no header. A vector is one column.
void writeTable(Sink &sink, const Array &array, char delimiter, rt::Team &team);

} // namespace sdlc::formats
