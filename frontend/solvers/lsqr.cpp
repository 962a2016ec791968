// LSQR: least squares, min |A x - b|^2 + damp^2 |x|^2, for any A
//
// Of several solutions it gives the shortest. It has converged once the residual or the optimality
// meets tol, or the latter is at the level of rounding. For a square A without damping, only the
// residual counts.
#include <sdlc/solvers/lsqr.h>
#include <sdlc/variants.h>
using namespace sdlc;

using Data = Stored<"A", Sparse<double>, "b">;
using T = Data::value_type;

auto lsqr(Data A, Vector<T> b, Scalar<double> damp, Scalar<double> tol, Index maxit) {
  auto result = solvers::lsqr(A, b, {.damp = damp, .tol = tol, .maxit = maxit});
  solvers::report(result.status, result.iterations, "residual", result.residual, tol);
  return result;
}
SDLC_EXPORT(lsqr,
            inputs(arg("A", "a matrix of any shape, dense or sparse"), arg("b", "the right-hand side"),
                   arg("damp", "the weight of |x|") = 0,
                   arg("tol", "bounds the residual or the optimality") = by_precision<T>(1e-8, 1e-5),
                   arg("maxit", "the most iterations") = 100000),
            outputs(arg("x", "the solution"), arg("iterations", "how many it took"),
                    arg("residual", "|b - A x| / |b|, computed from x"),
                    arg("optimality", "|A'r| / (|A| |r|) for r = b - A x, with the rows of damping added to both"),
                    arg("status", "0 if it converged, else why not")));
