#include "runtime/distributed/sparse/graph.h"

#include "runtime/distributed/sparse/column_cut.h"
#include "runtime/sparse/rings.h"

namespace sdlc::rt::sparse {
namespace {

template <class T> std::span<const int32_t> columnsOf(const Matrix<T> &matrix, int64_t row) {
  return {matrix.indices + matrix.offsets[row], matrix.indices + matrix.ends[row]};
}

} // namespace

template <class T> bool hasSymmetricPattern(const Matrix<T> &matrix, const Split &split) {
  uint64_t imbalance = 0;
  for (int64_t row = 0; row < matrix.rows; ++row)
    for (const int32_t column : columnsOf(matrix, row))
      imbalance += imbalanceOf(split.origin + row, column, 1);
  return totalOf(groupOf(split), static_cast<int64_t>(imbalance)) == 0;
}

template <class T>
Graph::Graph(const Matrix<T> &matrix, const Split &split, bool addsTranspose, Team &team)
    : split(split), group(groupOf(split)) {
  if (!addsTranspose) {
    offsets.assign(matrix.offsets, matrix.offsets + matrix.rows + 1);
    neighbours.assign(matrix.indices, matrix.indices + offsets.back());
  } else {
    const HeldMatrix<T> mirror = transposeRemote(ColumnCut<T>(matrix, {}, team), split, split);
    offsets.push_back(0);
    for (int64_t row = 0; row < matrix.rows; ++row) {
      const std::span<const int32_t> columns = columnsOf(matrix, row);
      neighbours.insert(neighbours.end(), columns.begin(), columns.end());
      std::ranges::set_difference(columnsOf(mirror.matrix, row), columns, std::back_inserter(neighbours));
      offsets.push_back(std::ssize(neighbours));
    }
  }
  ghosts = numberGhosts(neighbours, blockOf(split));
  halo = Halo::fetching(split, ghosts);
}

template bool hasSymmetricPattern(const Matrix<float> &, const Split &);
template bool hasSymmetricPattern(const Matrix<double> &, const Split &);
template Graph::Graph(const Matrix<float> &, const Split &, bool, Team &);
template Graph::Graph(const Matrix<double> &, const Split &, bool, Team &);

} // namespace sdlc::rt::sparse
