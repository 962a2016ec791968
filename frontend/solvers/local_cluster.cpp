// The cluster around some vertices, by PageRank and a sweep cut
//
// Starting with the seeds, vertices join in the order of their personalised PageRank over their degree. The result is
// the set of least conductance on the way to half of the graph's total degree. A directed graph counts as undirected.
// Lower alpha or max_size for a more local cluster.
#include <sdlc/solvers/local_cluster.h>
#include <sdlc/variants.h>
using namespace sdlc;

using Data = Stored<"A", Sparse<double>>;
using T = Data::value_type;

auto local_cluster(Data A, Vector<int64_t> seeds, Index max_size, Scalar<double> alpha, Scalar<double> tol,
                   Index maxit) {
  auto [cut, walk] = solvers::local_cluster(A, seeds, max_size, {alpha, {tol, maxit}});
  solvers::report(walk.status, walk.iterations, "residual", walk.residual, tol);
  return std::tuple{cut, astype<T>(walk.scores), walk.iterations, walk.residual, walk.status};
}
SDLC_EXPORT(local_cluster,
            inputs(arg("A", "the weights of the edges"), arg("seeds", "vertices of the cluster, numbered from 0"),
                   arg("max_size", "the most members, or 0 for no limit") = 0,
                   arg("alpha", "the chance of following an edge") = 0.85,
                   arg("tol", "the largest residual of PageRank") = 1e-10, arg("maxit", "its most steps") = 10000),
            outputs(arg("members", "the cluster's vertices, ascending"),
                    arg("conductance", "the weight of the edges that leave, over the members' total degree"),
                    arg("scores", "the personalised PageRank"), arg("iterations", "the steps taken"),
                    arg("residual", "the 1-norm of one more step"), arg("status", "0 if converged")));
