// Clusters of the rows of a matrix, by k-means
//
// Keeps the best of several greedy k-means++ starts, and runs it until no label changes. A cluster that loses all its
// rows moves to the row farthest from a centre. With fewer than k distinct rows, some labels go unused.
#include <sdlc/solvers/kmeans.h>
#include <sdlc/variants.h>
using namespace sdlc;

using Data = Stored<"A">;

auto kmeans(Data A, Index k, Index seed, Index starts, Index maxit) {
  auto clusters = solvers::kmeans(A, k, seed, {starts, maxit});
  expect(clusters.status == solvers::status::converged,
         "not converged (status {}): labels still changed after maxit = {} iterations", clusters.status, maxit);
  return clusters;
}
SDLC_EXPORT(kmeans,
            inputs(arg("A", "a row for each point"), arg("k", "the number of clusters"),
                   arg("seed", "for the starts") = 0, arg("starts", "how many to try") = 10,
                   arg("maxit", "the most iterations of each start, and of the final run") = 10000),
            outputs(arg("centers", "a row for each cluster"), arg("labels", "the nearest centre of each row, from 0"),
                    arg("inertia", "the sum of squared distances to those centres"),
                    arg("iterations", "of the best start"), arg("status", "0 if converged")));
