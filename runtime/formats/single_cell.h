#pragma once

// 10x Genomics folders, and genes by name.

#include "runtime/formats/request.h"

namespace sdlc::formats {

/// Those of the option `genes`, along an axis of a matrix.
struct Genes {
  int axis;
  std::vector<int64_t> positions;
};
/// Repeats of a name in `names` go by NAME-1, NAME-2, as in Scanpy.
Genes chooseGenes(std::span<const int64_t> shape, int axis, const std::vector<std::string> &names, const Spec &spec);
Array takeGenes(const Array &matrix, const Genes &genes, rt::Team &team);

/// The folder's Matrix Market file.
std::filesystem::path findTenxMatrix(const Request &request);
/// Checks the names beside that file against its shape. Empty without the option `genes`.
std::optional<Genes> readTenxNames(const std::filesystem::path &matrixFile, std::span<const int64_t> shape,
                                   const Spec &spec);
/// Genes by cells, as stored.
Array readTenxFolder(const Request &request);

} // namespace sdlc::formats
