#pragma once

#include "runtime/distributed/sparse/graph.h"
#include "runtime/schedule/layouts.h"

namespace sdlc::rt::sparse {

/// Renumberings across ranks, one after another. In each, the rows that come to a rank keep their relative order.
class Moves final : public Migration {
public:
  explicit Moves(Group *const &group) : group(group) {}
  Buffer *apply(BufferPool &pool, const Buffer *vector, int64_t length, Element element, bool back) const override;

  std::vector<Halo> steps;

private:
  Group *const &group;
};

/// The rank of each vertex, if the clusters are laid end to end and cut into the blocks of the graph's split.
std::vector<int32_t> ranksOf(const Graph &graph, const Clustering &clustering);

/// Copies of the rows whose elements `halo` fetches. Their lengths are known.
template <class T>
HeldMatrix<T> copyRows(Group &group, const Halo &halo, const Matrix<T> &matrix, std::span<const int32_t> lengths);

/// Returns this rank's rows of P A P', where `step` is P and `graph` was the matrix's. It uses up the graph.
template <class T> HeldMatrix<T> moveRows(const Matrix<T> &matrix, Graph &graph, const Halo &step);

} // namespace sdlc::rt::sparse
