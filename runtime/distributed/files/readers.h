#pragma once

// Each format's first step on several ranks. They give the arrays as stored.

#include "runtime/distributed/files/pending.h"

namespace sdlc::files {

Pending openMatrixMarket(formats::Source &source, const Reading &reading);
Pending openTenxFolder(const Reading &reading);
std::vector<Pending> openLibsvm(const Reading &reading);
std::vector<Pending> openTable(const Reading &reading);

Pending openNpy(const Reading &reading);
/// Of an .npz or HDF5 file.
std::vector<Pending> openItems(const Reading &reading);

} // namespace sdlc::files
