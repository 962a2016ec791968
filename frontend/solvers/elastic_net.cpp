// Least squares with l1 and squared l2 penalties
//
// Minimises |A x - b|^2 / 2 + lambda (l1_ratio |x|_1 + (1 - l1_ratio) |x|^2 / 2), with no intercept. scikit-learn's
// alpha is lambda over the number of rows.
//
// The default method works on a growing set of columns, by accelerated proximal gradient steps and then by Newton's
// method.
#include <sdlc/solvers/lasso.h>
#include <sdlc/variants.h>
using namespace sdlc;

using Data = Stored<"A", Sparse<double>, "b">;
using T = Data::value_type;

auto elastic_net(Data A, Vector<T> b, Scalar<double> lambda, Scalar<double> l1_ratio, Scalar<double> tol, Index maxit,
                 Word method, Index block, Index seed) {
  auto fit = solvers::elastic_net(A, b, lambda, l1_ratio, {{tol, maxit}, method, block, seed});
  solvers::report(fit.status, fit.iterations, "duality gap", fit.gap, tol);
  return fit;
}
SDLC_EXPORT(elastic_net,
            inputs(arg("A", "the data, with a row for each sample"), arg("b", "the target of each row"),
                   arg("lambda", "the weight of the penalty"),
                   arg("l1_ratio", "the share of the l1 norm, from 0 to 1") = 0.5,
                   arg("tol", "the largest duality gap, over the objective") = 1e-10,
                   arg("maxit", "the most steps, or passes over the blocks") = 100000,
                   arg("method", "how to solve it") = {"auto", "proximal", "coordinate", "block", "accelerated"},
                   arg("block", "the columns in each step of block and accelerated") = 8,
                   arg("seed", "for the order of the blocks") = 0),
            outputs(arg("x", "the coefficients"), arg("iterations", "the steps or passes taken"),
                    arg("gap", "the duality gap, over the objective"), arg("status", "0 if converged")));
