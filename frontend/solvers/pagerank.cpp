// PageRank, global or personalised
//
// A(i, j) is the weight of the link from vertex i to vertex j. A walk follows a link with the chance alpha. Otherwise,
// and from a vertex without links, it restarts at a random vertex or seed. The scores sum to 1, and their error in the
// 1-norm is at most residual / (1 - alpha).
#include <sdlc/solvers/pagerank.h>
#include <sdlc/variants.h>
using namespace sdlc;

using Data = Stored<"A", Sparse<double>>;
using T = Data::value_type;

auto pagerank(Data A, Optional<Vector<int64_t>> seeds, Scalar<double> alpha, Scalar<double> tol, Index maxit) {
  auto [scores, iterations, residual, status] = solvers::pagerank(A, seeds, {alpha, {tol, maxit}});
  solvers::report(status, iterations, "residual", residual, tol);
  return std::tuple{astype<T>(scores), iterations, residual, status};
}
SDLC_EXPORT(pagerank,
            inputs(arg("A", "the weights of the links, from rows to columns"),
                   arg("seeds", "the vertices to restart at, numbered from 0; all by default"),
                   arg("alpha", "the chance of following a link") = 0.85, arg("tol", "the largest residual") = 1e-10,
                   arg("maxit", "the most steps") = 10000),
            outputs(arg("scores", "the share of the walk at each vertex"), arg("iterations", "the steps taken"),
                    arg("residual", "the 1-norm of one more step"), arg("status", "0 if converged")));
