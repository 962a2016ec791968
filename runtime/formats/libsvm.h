#pragma once

#include "runtime/formats/request.h"
#include "runtime/formats/source.h"

namespace sdlc::formats {

/// Whether the first lines of `text` have INDEX:VALUE pairs.
bool looksLikeLibsvm(std::string_view text);

/// A wanted vector gets the labels. The first wanted matrix gets the features, and a second the labels of a multilabel
/// file, with a one at (row, label).
std::vector<Array> readLibsvm(Source &source, const Request &request);

} // namespace sdlc::formats
