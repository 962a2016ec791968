#pragma once

#include "runtime/formats/request.h"
#include "runtime/formats/sink.h"
#include "runtime/formats/source.h"

namespace sdlc::formats {

bool startsWithMatrixMarketBanner(std::string_view text);
Array readMatrixMarket(Source &source, Dtype dtype, const Request &request);
/// A vector is written as one column.
void writeMatrixMarket(Sink &sink, const Array &array, rt::Team &team);

} // namespace sdlc::formats
