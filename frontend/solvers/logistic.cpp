// Logistic regression, binary or multinomial
//
// Minimises the sum of the rows' log-losses plus lambda |x|^2 / 2, with no intercept. scikit-learn's C is 1 / lambda.
//
// With two label values, x is a vector, and A x is the log-odds of the larger one. With more, x has a column for each
// class, and the softmax of a row of A x gives its probabilities.
#include <sdlc/solvers/logistic.h>
#include <sdlc/variants.h>
using namespace sdlc;

using Data = Stored<"A", Sparse<double>, "b">;
using T = Data::value_type;

auto logistic(Data A, Vector<T> b, Scalar<double> lambda, Scalar<double> tol, Index maxit, Word method,
              Optional<Scalar<double>> sample, Index batch, Index seed) {
  auto result = solvers::logistic(A, b, lambda, {{tol, maxit}, method, sample, batch, seed});
  solvers::report(result.fit.status, result.fit.iterations, "duality gap", result.fit.gap, tol);
  return result;
}
SDLC_EXPORT(logistic,
            inputs(arg("A", "the data, with a row for each sample"), arg("b", "the label of each row"),
                   arg("lambda", "the weight of the penalty"),
                   arg("tol", "the largest duality gap, over the objective") = 1e-12,
                   arg("maxit", "the most steps, or epochs of sgd") = 10000,
                   arg("method", "Newton-CG, L-BFGS, or variance-reduced SGD") = {"newton", "lbfgs", "sgd"},
                   arg("sample", "for newton, the share of the rows that make each Hessian"),
                   arg("batch", "the rows in each step of sgd") = 64, arg("seed", "for samples and batches") = 0),
            outputs(arg("x", "the coefficients").squeezed(), arg("iterations", "the steps or epochs taken"),
                    arg("gap", "the duality gap, over the objective"), arg("status", "0 if converged"),
                    arg("classes", "the label values, ascending")));
