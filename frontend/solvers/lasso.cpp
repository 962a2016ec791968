// Least squares with an l1 penalty
//
// Minimises |A x - b|^2 / 2 + lambda |x|_1, with no intercept. scikit-learn's alpha is lambda over the number of rows.
//
// The default method works on a growing set of columns, by accelerated proximal gradient steps and then by Newton's
// method.
#include <sdlc/solvers/lasso.h>
#include <sdlc/variants.h>
using namespace sdlc;

using Data = Stored<"A", Sparse<double>, "b">;
using T = Data::value_type;

auto lasso(Data A, Vector<T> b, Scalar<double> lambda, Scalar<double> tol, Index maxit, Word method, Index block,
           Index seed) {
  auto fit = solvers::lasso(A, b, lambda, {{tol, maxit}, method, block, seed});
  solvers::report(fit.status, fit.iterations, "duality gap", fit.gap, tol);
  return fit;
}
SDLC_EXPORT(lasso,
            inputs(arg("A", "the data, with a row for each sample"), arg("b", "the target of each row"),
                   arg("lambda", "the weight of the penalty"),
                   arg("tol", "the largest duality gap, over the objective") = 1e-10,
                   arg("maxit", "the most steps, or passes over the blocks") = 100000,
                   arg("method", "how to solve it") = {"auto", "proximal", "coordinate", "block", "accelerated"},
                   arg("block", "the columns in each step of block and accelerated") = 8,
                   arg("seed", "for the order of the blocks") = 0),
            outputs(arg("x", "the coefficients"), arg("iterations", "the steps or passes taken"),
                    arg("gap", "the duality gap, over the objective"), arg("status", "0 if converged")));
