#pragma once

#include "sdlc/solvers/pagerank.h"

namespace sdlc::solvers {

struct Cut {
  Vector<int64_t> members; ///< Ascending.
  /// The weight of the edges that leave, over the members' total degree or, if that is less, the other vertices'.
  Scalar<double> conductance;
};

/// The start of `order` with the least conductance. It has at least `fewest` vertices, and no more than half of all
/// degrees unless those already do.
template <StoredMatrix Data> Cut sweep_cut(const Data &A, Vector<double> degrees, Vector<int64_t> order, Index fewest) {
  Vector<int64_t> position = full<int64_t>({degrees.size()}, degrees.size());
  position(order) = arange(order.size());
  // A vertex that joins cuts its edges to later ones, and heals those to earlier ones.
  Vector<double> growth;
  if constexpr (core::kIsSparse<Data>)
    growth = sum(with_data(A, Vector<double>(A.data() * sign(take(position, A.col()) - take(position, A.row())))), 1);
  else
    growth = sum(A * sign(position - expand_dims(position, 1)), 1);
  Vector<double> cut = maximum(cumulative_sum(take(growth, order)), 0.0), volume = cumulative_sum(take(degrees, order));
  Scalar<double> total = sum(degrees);
  Vector<double> smaller = minimum(volume, total - volume),
                 conductance = where(smaller > 1e-12 * total, cut / smaller, 1.0);
  Vector<int64_t> size = arange(order.size()) + 1;
  Index best = argmin(where(size == fewest || (size > fewest && 2.0 * volume <= total), conductance, inf));
  return {sort(order(slice(best + 1))), conductance(best)};
}

struct LocalCluster {
  Cut cut;
  Scores<double> walk;
};

/// The cluster around some seeds (Andersen, Chung and Lang): vertices join in the order of their personalised PageRank
/// over their degree, after the seeds. A directed graph counts as (A + Aᵀ) / 2.
template <StoredMatrix Data>
LocalCluster local_cluster(Data A, Vector<int64_t> seeds, Index max_size, const PageRankOptions &options = {}) {
  require_graph(A);
  Vector<double> restart = restart_at(seeds, A.shape(0)), probe = Random(0).random<double>(A.shape(0));
  Vector<double> image = matmul(A, probe);
  if_then(any(abs(image - matmul(probe, A)) > 1e-10 * image), [&] { A = 0.5 * (A + transpose(A)); });
  Vector<double> degrees = sum(astype<double>(A), 1);
  Scores<double> walk = random_walk([&](Vector<double> v) { return matmul(A, v); }, degrees, restart, options);

  Index fewest = count_nonzero(restart);
  require(max_size == 0 || max_size >= fewest, "max_size is {}; it must be 0, or at least the {} seeds", max_size,
          fewest);
  Vector<int64_t> reached = flatnonzero(restart > 0 || walk.scores > 0);
  Vector<int64_t> order =
      take(reached, argsort(take(where(restart > 0, inf, walk.scores / degrees), reached), 0, descending));
  return {sweep_cut(A, degrees, order(slice(where(max_size > 0, max_size, order.size()))), fewest), walk};
}

} // namespace sdlc::solvers
