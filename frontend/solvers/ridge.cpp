// Least squares with a squared l2 penalty
//
// Minimises |A x - b|^2 / 2 + lambda |x|^2 / 2, with no intercept, so lambda is scikit-learn's alpha.
//
// The default method is conjugate gradients, or Cholesky's method on the smaller Gram matrix where that is cheaper.
#include <sdlc/solvers/ridge.h>
#include <sdlc/variants.h>
using namespace sdlc;

using Data = Stored<"A", Sparse<double>, "b">;
using T = Data::value_type;

auto ridge(Data A, Vector<T> b, Scalar<double> lambda, Scalar<double> tol, Index maxit, Word method, Index block,
           Index seed) {
  auto fit = solvers::ridge(A, b, lambda, {{tol, maxit}, method, block, seed});
  solvers::report(fit.status, fit.iterations, "duality gap", fit.gap, tol);
  return fit;
}
SDLC_EXPORT(ridge,
            inputs(arg("A", "the data, with a row for each sample"), arg("b", "the target of each row"),
                   arg("lambda", "the weight of the penalty"),
                   arg("tol", "the largest duality gap, over the objective") = 1e-12,
                   arg("maxit", "the most steps, or passes over the blocks") = 100000,
                   arg("method", "how to solve it") = {"auto", "proximal", "coordinate", "block", "accelerated"},
                   arg("block", "the columns in each step of block and accelerated") = 8,
                   arg("seed", "for the order of the blocks") = 0),
            outputs(arg("x", "the coefficients"), arg("iterations", "the steps or passes taken"),
                    arg("gap", "the duality gap, over the objective"), arg("status", "0 if converged")));
