// Coordinates for the vertices of a graph, global or near seeds
//
// Without seeds, they are the eigenvectors of the normalised Laplacian with the k smallest eigenvalues after the
// constant one, over the square roots of the degrees, as in scikit-learn. With seeds, they are semi-supervised
// eigenvectors, which vary most near those vertices.
//
// A is averaged with its transpose, and its diagonal is ignored. The graph need not be connected.
#include <sdlc/solvers/spectral_embedding.h>
#include <sdlc/variants.h>
using namespace sdlc;

using Data = Stored<"A", Sparse<double>>;
using T = Data::value_type;

auto spectral_embedding(Data A, Index k, Optional<Vector<int64_t>> seeds, Scalar<double> locality, Scalar<double> tol,
                        Index maxit, Index seed) {
  auto fit = seeds ? solvers::seeded_embedding(A, *seeds, k, locality, {tol, maxit, seed})
                   : solvers::spectral_embedding(A, k, {tol, maxit, seed});
  solvers::report(fit.status, fit.iterations, "residual", fit.residual, tol);
  return fit;
}
SDLC_EXPORT(spectral_embedding,
            inputs(arg("A", "the n x n weights of the edges, none negative"),
                   arg("k", "how many coordinates, from 1 to n - 1") = 2,
                   arg("seeds", "vertices to stay near, counted from 0"),
                   arg("locality", "with seeds; the larger, the nearer to them") = 0.01,
                   arg("tol", "the relative residual of each vector") = by_precision<T>(1e-6, 1e-4),
                   arg("maxit", "the most steps") = 10000, arg("seed", "for the first block") = 0),
            outputs(arg("embedding", "n x k"), arg("values", "the eigenvalue, or Rayleigh quotient, of each column"),
                    arg("iterations", "the steps taken"), arg("residual", "the largest of any vector"),
                    arg("status", "0 if converged")));
