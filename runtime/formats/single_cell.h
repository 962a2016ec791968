#pragma once

// 10x Genomics folders, and genes by name.

#include "runtime/formats/request.h"

namespace sdlc::formats {

/// Genes by cells, as stored.
Array readTenxFolder(const Request &request);

/// The genes of the option `genes`, along `axis`. Repeats of a name in `names` go by NAME-1, NAME-2, as in Scanpy.
Array takeGenes(const Array &matrix, int axis, const std::vector<std::string> &names, const Request &request);

} // namespace sdlc::formats
