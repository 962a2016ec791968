// MINRES: A x = b for a symmetric A, which may be indefinite
//
// Each iteration gives the least residual that its Krylov space allows.
#include <sdlc/solvers/minres.h>
#include <sdlc/variants.h>
using namespace sdlc;

using Data = Stored<"A", Sparse<double>, "b">;
using T = Data::value_type;

auto minres(Data A, Vector<T> b, Scalar<double> tol, Index maxit, Word preconditioner, Optional<Vector<T>> x0,
            Optional<Scalar<T>> shift) {
  auto result = solvers::solve_stored(A, b, shift, preconditioner, solvers::Needs::symmetry, [&](auto times, auto M) {
    return solvers::minres(times, b, {.tol = tol, .maxit = maxit, .x0 = x0}, M);
  });
  solvers::report(result.status, result.iterations, "residual", result.residual, tol);
  return result;
}
SDLC_EXPORT(minres,
            inputs(arg("A", "a symmetric matrix, dense or sparse"), arg("b", "the right-hand side"),
                   arg("tol", "bounds |b - A x| / |b|; 0 runs maxit iterations") = by_precision<T>(1e-8, 1e-5),
                   arg("maxit", "the most iterations") = 100000,
                   arg("preconditioner",
                       "the diagonal, or a polynomial that takes four more products") = {"none", "jacobi", "chebyshev"},
                   arg("x0", "an initial guess"), arg("shift", "a number: solves (A - shift I) x = b")),
            outputs(arg("x", "the solution"), arg("iterations", "how many it took"),
                    arg("residual", "|b - A x| / |b|, computed from x"),
                    arg("status", "0 if it converged, else why not")));
