#pragma once

#include "sdlc/solvers/distances.h"

namespace sdlc::solvers {

struct KMeansOptions {
  Index starts = 10;
  Index maxit = 10000; ///< For each start.
};

template <class T> struct Clusters {
  Matrix<T> centers;
  Vector<int64_t> labels;
  Scalar<double> inertia;
  Index iterations, status;
};

/// Greedy k-means++: a few candidates are drawn in proportion to their squared distance from the centres so far, and
/// the one that leaves the least inertia joins them.
template <class Data, class T = typename Data::value_type>
Matrix<T> greedy_centers(const Points<Data> &points, Index k, Random &rng) {
  Vector<int64_t> chosen = zeros<int64_t>(k);
  Vector<T> nearest = full<T>({points.count()}, inf);
  for (auto c : range(k)) {
    Vector<double> ends = cumulative_sum(where(c == 0, 1.0, astype<double>(nearest)));
    Vector<double> draws = rng.random<double>(where(c == 0, 1, 2 + astype<int64_t>(log(astype<double>(k)))));
    Vector<int64_t> candidates = minimum(searchsorted(ends, draws * ends(-1), side_right), points.count() - 1);
    Matrix<T> after = minimum(points.squared_distances(points.dense(candidates)), expand_dims(nearest, 1));
    Index best = argmin(sum(after, 0));
    chosen(c) = candidates(best);
    nearest = after(slice(), best);
  }
  return points.dense(chosen);
}

/// The sum of the rows that have each label.
template <StoredMatrix Data> Matrix<double> sums_by_label(const Data &A, Vector<int64_t> labels, Index k) {
  Matrix<double> sums = zeros<double>(k, A.shape(1));
  if constexpr (core::kIsSparse<Data>)
    add_at(sums, std::tuple{take(labels, A.row()), A.col()}, A.data());
  else
    add_at(sums, labels, A);
  return sums;
}

/// Lloyd's iteration, until the centres' squared moves add up to at most `tolerance`. Hamerly's bounds spare most
/// distances: a point keeps its label while it is nearer to that centre than any other can be.
template <class Data, class T>
Clusters<T> lloyd(const Points<Data> &points, Matrix<T> centers, Scalar<double> tolerance, Index maxit) {
  Index m = points.count(), k = centers.shape(0), iterations = 0;
  Vector<int64_t> labels = full<int64_t>({m}, k); // One more cluster holds the points that have none yet.
  Vector<T> upper = full<T>({m}, inf), lower = zeros<T>(m);
  Matrix<double> sums = zeros<double>(k + 1, centers.shape(1));
  Vector<double> sizes = zeros<double>(k + 1);
  Scalar<double> moved = inf;
  for ([[maybe_unused]] auto i : range(maxit + 1)) {
    Vector<int64_t> doubtful = flatnonzero(upper > lower);
    Matrix<T> distances = points.subset(doubtful).squared_distances(centers);
    Vector<int64_t> before = labels(doubtful), nearest = argmin(distances, 1);
    labels(doubtful) = nearest;
    upper(doubtful) = sqrt(min(distances, 1));
    lower(doubtful) = sqrt(min(where(arange(k) == expand_dims(nearest, 1), inf, distances), 1));
    break_if(moved <= tolerance || iterations == maxit);

    Vector<int64_t> changed = flatnonzero(nearest != before);
    Data movers = take(points.rows, take(doubtful, changed), 0);
    sums += sums_by_label(movers, nearest(changed), k + 1) - sums_by_label(movers, before(changed), k + 1);
    add_at(sizes, take(nearest, changed), 1.0);
    add_at(sizes, take(before, changed), -1.0);
    Matrix<double> size = expand_dims(sizes(slice(k)), 1);
    Matrix<T> next = where(size > 0, astype<T>(sums(slice(k)) / size), centers);
    if_then(any(size == 0), [&] {
      // Empty clusters move to the farthest points, unless those lie on their centres but for rounding.
      Vector<int64_t> empty = flatnonzero(sizes(slice(k)) == 0), far = top_k(upper, empty.size()).indices;
      Matrix<T> there = points.dense(far);
      Vector<T> away = max(abs(there - take(next, take(labels, far), 0)), 1);
      Vector<bool> apart = away > 64 * kRounding<T> * max(abs(there), 1);
      next(empty) = where(expand_dims(apart, 1), there, next(empty));
    });

    Vector<T> moves = sqrt(sum(square(next - centers), 1));
    upper += take(moves, labels);
    lower -= max(moves);
    moved = dot(moves, moves);
    centers = next;
    iterations += 1;
  }
  Scalar<double> inertia;
  if constexpr (core::kIsSparse<Data>) {
    Vector<double> own = centers(take(labels, points.rows.row()), points.rows.col());
    inertia = maximum(sum(square(points.rows.data() - own) - own * own) +
                          sum(take(sum(square(astype<double>(centers)), 1), labels)),
                      0.0);
  } else {
    inertia = sum(square(points.rows - take(centers, labels, 0)));
  }
  return {centers, labels, inertia, iterations, where(moved <= tolerance, status::converged, status::iteration_limit)};
}

/// Runs each start until its centres almost rest, and the best of them until no label changes.
template <StoredMatrix Data, class T = typename Data::value_type>
Clusters<T> kmeans(const Data &A, Index k, Index seed, const KMeansOptions &options = {}) {
  require(k >= 1 && k <= A.shape(0), "k is {}; it must be from 1 to the {} rows of A", k, A.shape(0));
  require(options.starts >= 1 && options.maxit >= 0, "starts is {} and maxit is {}; they must be at least 1 and 0",
          options.starts, options.maxit);
  auto points = Points<Data>::of(A);
  require(isfinite(sum(points.squares)), "A holds a NaN, an infinity, or a number too large to square");
  Scalar<double> almost = 1e-4 * mean(var(A, 0));
  Random rng(seed);
  Clusters<T> best{zeros<T>(k, A.shape(1)), zeros<int64_t>(A.shape(0)), inf, 0, 0};
  for (auto start : range(options.starts + 1)) {
    Scalar<bool> last = start == options.starts;
    Matrix<T> centers = best.centers;
    if_then(!last, [&] { centers = greedy_centers(points, k, rng); });
    Clusters<T> found = lloyd(points, centers, where(last, 0.0, almost), options.maxit);
    found.iterations += where(last, best.iterations, 0);
    if_then(last || found.inertia < best.inertia, [&] { best = found; });
    progress(start + 1, "inertia", best.inertia);
  }
  return best;
}

} // namespace sdlc::solvers
