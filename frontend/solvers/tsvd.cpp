// The k largest singular values and their vectors
//
// A is near U diag(S) Vt. A repeated singular value appears as often as it occurs. A is only read, so a mapped .npy
// file may be larger than memory.
#include <sdlc/solvers/tsvd.h>
#include <sdlc/variants.h>
using namespace sdlc;

auto tsvd(Stored<"A"> A, Index k, Scalar<double> tol, Index maxit, Word method, Index seed) {
  auto svd = solvers::tsvd(A, k, {tol, maxit, method, seed});
  solvers::report(svd.status, svd.iterations, "residual", svd.residual, tol);
  return svd;
}
SDLC_EXPORT(tsvd,
            inputs(arg("A", "an m x n matrix"), arg("k", "how many, from 1 to min(m, n)"),
                   arg("tol", "the largest relative error of a singular value") = 1e-6,
                   arg("maxit", "the most Lanczos steps") = 10000,
                   arg("method", "narrow blocks, or wide ones and fewer passes over A") = {"lanczos", "randomized"},
                   arg("seed", "for the first block") = 0),
            outputs(arg("U", "m x k, with orthonormal columns"), arg("S", "the singular values, descending"),
                    arg("Vt", "k x n, with orthonormal rows, whose largest elements are positive"),
                    arg("iterations", "the steps taken"),
                    arg("residual", "the largest residual of a singular pair, over the largest singular value"),
                    arg("status", "0 if converged")));
