#pragma once

#include "runtime/distributed/sparse/halo.h"
#include "runtime/sparse/csr.h"

#include <optional>

namespace sdlc::rt::sparse {

/// All ranks call it, like everything in this file.
template <class T> bool hasSymmetricPattern(const Matrix<T> &matrix, const Split &split);

/// One rank's part of the pattern of A, or of A + A'. Its own vertices are numbered from 0, and the ghosts follow. A
/// vertex's neighbours start with the columns of its row of A, in their order, and may include itself.
struct Graph {
  template <class T> Graph(const Matrix<T> &matrix, const Split &split, bool addsTranspose, Team &team);

  int64_t size() const { return split.length; }
  std::span<const int32_t> neighboursOf(int64_t vertex) const {
    return {neighbours.data() + offsets[vertex], neighbours.data() + offsets[vertex + 1]};
  }
  int64_t indexOf(int64_t vertex) const { return vertex < size() ? split.origin + vertex : ghosts[vertex - size()]; }

  /// Extends a value for each of this rank's vertices with those of the ghosts.
  void share(std::vector<int32_t> &values) const {
    values.resize(size() + ghosts.size());
    halo.fetch(group, values.data(), values.data() + size());
  }

  const Split &split;
  Group &group;
  std::vector<int64_t> offsets;
  std::vector<int32_t> neighbours;
  std::vector<int32_t> ghosts;
  Halo halo;
};

/// Numbered sets of vertices, such that consecutive sets belong together.
struct Clustering {
  std::vector<int32_t> clusterOf; ///< For each of this rank's vertices.
  int64_t count = 0;
};

/// Whether a few steps from one vertex reach much of the graph, as they do in no mesh.
bool spreadsFast(const Graph &graph);

/// The levels of a breadth-first search from a far end of each component of a symmetric graph. What it does not reach
/// in so many collective steps is one more cluster. There are none if a level is too wide for a mesh.
std::optional<Clustering> findLevels(const Graph &graph, int64_t mostSteps);

/// PT-Scotch's partition of a symmetric graph into parts about as large as the ranks' blocks. None if the library is
/// missing or belongs to another MPI, or the graph exceeds its 32-bit counts.
std::optional<Clustering> partitionWithScotch(const Graph &graph);

} // namespace sdlc::rt::sparse
