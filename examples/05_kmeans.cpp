// Lesson 5: broadcasting, gathers and scatters, in k-means.
//   sdlc run examples/05_kmeans.cpp n=100000 k=8
#include <sdlc/sdlc.h>
using namespace sdlc;

// Written as an n x k x d array of differences, which the compiler does not store.
Vector<int64_t> nearest(Matrix<double> X, Matrix<double> centres) {
  auto difference = expand_dims(X, 1) - centres;
  return argmin(sum(difference * difference, 2), 1);
}

// Each next centre is the point farthest from those so far.
Matrix<double> spread_centres(Matrix<double> X, Index k) {
  Matrix<double> centres = zeros<double>(k, X.shape(1));
  centres(0) = X(0);
  Vector<double> gap = sum(square(X - X(0)), 1);
  for (auto c : range(1, k)) {
    centres(c) = X(argmax(gap));
    gap = minimum(gap, sum(square(X - centres(c)), 1));
  }
  return centres;
}

auto kmeans(Matrix<double> X, Matrix<double> centres) {
  Vector<int64_t> labels = nearest(X, centres);
  for (auto iteration : range(300)) {
    // add_at accumulates where indices repeat. On a matrix, they pick rows.
    Matrix<double> totals = zeros_like(centres);
    Vector<double> counts = zeros<double>(centres.shape(0));
    add_at(totals, labels, X);
    add_at(counts, labels, 1.0);
    // A cluster without points stays where it is. The 0 / 0 that `where` discards does no harm.
    auto size = expand_dims(counts, 1);
    centres = where(size > 0.0, totals / size, centres);

    auto next = nearest(X, centres);
    break_if(all(next == labels));
    labels = next;
  }
  return std::tuple{centres, labels};
}

// Point i comes from blob i mod k. The blobs have unit spread, and lie 30 from the origin along one axis each.
auto cluster_blobs(Index n, Index k, Index seed) {
  require(k >= 1 && k <= n, "k must be between 1 and n");
  Random rng(seed);
  auto blob = arange(n) % k;
  Matrix<double> X = take(30.0 * eye<double>(k), blob, 0) + rng.standard_normal<double>(n, k);
  auto start = spread_centres(X, k);
  auto [centres, labels] = kmeans(X, start);

  require(all(labels == labels(blob)), "the points of a blob share a label");
  require(all(sort(labels(slice(0, k))) == arange(k)), "each blob has a label of its own");
  return std::tuple{X, start, centres, labels};
}
SDLC_EXPORT(cluster_blobs, inputs(arg("n") = 3000, arg("k") = 5, arg("seed") = 1),
            outputs("X", "start", "centres", "labels"));
