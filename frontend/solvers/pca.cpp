// The first k principal components
//
// A is near scores times components, plus the mean. A is centred implicitly, so sparse data stays sparse. It is not
// scaled. Signs and variances are those of scikit-learn.
#include <sdlc/solvers/tsvd.h>
#include <sdlc/variants.h>
using namespace sdlc;

auto pca(Stored<"A"> A, Index k, Scalar<double> tol, Index maxit, Word method, Index seed) {
  auto fit = solvers::pca(A, k, {tol, maxit, method, seed});
  solvers::report(fit.status, fit.iterations, "residual", fit.residual, tol);
  return fit;
}
SDLC_EXPORT(pca,
            inputs(arg("A", "m x n, with a row for each sample"), arg("k", "how many, from 1 to min(m, n)"),
                   arg("tol", "the largest relative error of a singular value") = 1e-6,
                   arg("maxit", "the most Lanczos steps") = 10000,
                   arg("method", "narrow blocks, or wide ones and fewer passes over A") = {"lanczos", "randomized"},
                   arg("seed", "for the first block") = 0),
            outputs(arg("scores", "m x k, the coordinates of each sample"),
                    arg("components", "k x n, with orthonormal rows, whose largest elements are positive"),
                    arg("variance", "along each component, descending, with m - 1 as the divisor"),
                    arg("mean", "of each column"), arg("iterations", "the steps taken"),
                    arg("residual", "the largest residual of a singular pair, over the largest singular value"),
                    arg("status", "0 if converged")));
