// Nonnegative matrix factorization
//
// Seeks W, H >= 0 with a small |A - W H| in the Frobenius norm. hals finds a local minimum. xray, for tall data, picks
// k columns of A as W, from the triangular factor of one pass over A. A is only read, so a mapped .npy file may be
// larger than memory.
#include <sdlc/solvers/nmf.h>
#include <sdlc/variants.h>
using namespace sdlc;

auto nmf(Stored<"A"> A, Index k, Scalar<double> tol, Index maxit, Word method, Index seed) {
  Optional<Vector<int64_t>> columns;
  auto fit = [&] {
    if (method == "hals")
      return solvers::nmf(A, k, {tol, maxit, seed});
    auto separable = solvers::nmf_xray(A, k, {tol, maxit});
    columns = separable.columns;
    return separable.factors;
  }();
  solvers::report(fit.status, fit.iterations, "relative error", fit.residual, tol);
  return std::tuple{fit, columns};
}
SDLC_EXPORT(nmf,
            inputs(arg("A", "an m x n matrix with no negative element"), arg("k", "the rank, from 1 to min(m, n)"),
                   arg("tol", "stop when five steps gain less than this share of the error plus |A| / 100") = 1e-4,
                   arg("maxit", "the most steps") = 10000, arg("method", "how to factor it") = {"hals", "xray"},
                   arg("seed", "for the start of hals") = 0),
            outputs(arg("W", "m x k"), arg("H", "k x n"), arg("iterations", "the steps taken"),
                    arg("residual", "|A - W H| / |A|"), arg("status", "0 if converged"),
                    arg("columns", "with xray, the columns of A that make W, counted from 0")));
