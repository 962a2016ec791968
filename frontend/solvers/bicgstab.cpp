// BiCGStab: A x = b for any square A, in little memory
//
// An iteration takes two products with A. If the method breaks down or wanders, use gmres.
#include <sdlc/solvers/bicgstab.h>
#include <sdlc/variants.h>
using namespace sdlc;

using Data = Stored<"A", Sparse<double>, "b">;
using T = Data::value_type;

auto bicgstab(Data A, Vector<T> b, Scalar<double> tol, Index maxit, Word preconditioner, Optional<Vector<T>> x0,
              Optional<Scalar<T>> shift) {
  auto result = solvers::solve_stored(A, b, shift, preconditioner, solvers::Needs::nothing, [&](auto times, auto M) {
    return solvers::bicgstab(times, b, {.tol = tol, .maxit = maxit, .x0 = x0}, M);
  });
  solvers::report(result.status, result.iterations, "residual", result.residual, tol);
  return result;
}
SDLC_EXPORT(bicgstab,
            inputs(arg("A", "a square matrix, dense or sparse"), arg("b", "the right-hand side"),
                   arg("tol", "bounds |b - A x| / |b|; 0 runs maxit iterations") = by_precision<T>(1e-8, 1e-5),
                   arg("maxit", "the most iterations") = 100000,
                   arg("preconditioner",
                       "the diagonal, or a polynomial that takes four more products") = {"none", "jacobi", "chebyshev"},
                   arg("x0", "an initial guess"), arg("shift", "a number: solves (A - shift I) x = b")),
            outputs(arg("x", "the solution"), arg("iterations", "how many it took"),
                    arg("residual", "|b - A x| / |b|, computed from x"),
                    arg("status", "0 if it converged, else why not")));
