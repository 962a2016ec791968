// A few columns that explain a matrix, by leverage scores
//
// A is near A[:, columns] X. A column's leverage is its share of the first k right singular vectors. X is the
// least-squares solution of least norm.
#include <sdlc/solvers/cx.h>
#include <sdlc/variants.h>
using namespace sdlc;

auto cx(Stored<"A"> A, Index k, Index c, Word method, Index seed, Scalar<double> tol, Index maxit) {
  auto fit = solvers::cx(A, k, c, method, {.tol = tol, .maxit = maxit, .seed = seed});
  solvers::report(fit.status, fit.iterations, "residual", fit.residual, tol);
  return fit;
}
SDLC_EXPORT(cx,
            inputs(arg("A", "an m x n matrix"), arg("k", "the rank for the scores, from 1 to min(m, n)"),
                   arg("c", "how many columns, from 1 to n"),
                   arg("method", "draw columns by their scores, or take the highest") = {"sample", "top"},
                   arg("seed", "for the draws") = 0, arg("tol", "as in tsvd") = 1e-6,
                   arg("maxit", "as in tsvd") = 10000),
            outputs(arg("columns", "c distinct columns, ascending, counted from 0"), arg("X", "c x n"),
                    arg("leverage", "the score of each column; they sum to 1"), arg("iterations", "of tsvd"),
                    arg("residual", "of tsvd"), arg("status", "0 if converged")));
