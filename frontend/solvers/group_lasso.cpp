// Least squares with a penalty that selects groups of columns
//
// Minimises |A x - b|^2 / 2 + lambda G(x), with no intercept. G is the sum over the groups of sqrt(size) |x(group)|.
// Give groups or group_size: with neither, this is the lasso.
//
// The default method works on a growing set of columns, by accelerated proximal gradient steps and then by Newton's
// method.
#include <sdlc/solvers/lasso.h>
#include <sdlc/variants.h>
using namespace sdlc;

using Data = Stored<"A", Sparse<double>, "b">;
using T = Data::value_type;

auto group_lasso(Data A, Vector<T> b, Scalar<double> lambda, Optional<Vector<int64_t>> groups, Index group_size,
                 Scalar<double> tol, Index maxit, Word method, Index block, Index seed) {
  Vector<int64_t> labels = groups ? *groups : solvers::consecutive_groups(A.shape(1), group_size);
  auto fit = solvers::group_lasso(A, b, lambda, labels, {{tol, maxit}, method, block, seed});
  solvers::report(fit.status, fit.iterations, "duality gap", fit.gap, tol);
  return fit;
}
SDLC_EXPORT(group_lasso,
            inputs(arg("A", "the data, with a row for each sample"), arg("b", "the target of each row"),
                   arg("lambda", "the weight of the penalty"), arg("groups", "an integer label for each column"),
                   arg("group_size", "without groups, so many consecutive columns form one") = 1,
                   arg("tol", "the largest duality gap, over the objective") = 1e-10,
                   arg("maxit", "the most steps, or passes over the blocks") = 100000,
                   arg("method", "how to solve it") = {"auto", "proximal", "coordinate", "block", "accelerated"},
                   arg("block", "the groups in each step of block and accelerated") = 8,
                   arg("seed", "for the order of the blocks") = 0),
            outputs(arg("x", "the coefficients"), arg("iterations", "the steps or passes taken"),
                    arg("gap", "the duality gap, over the objective"), arg("status", "0 if converged")));
