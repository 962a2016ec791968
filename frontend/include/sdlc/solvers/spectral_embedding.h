#pragma once

// Coordinates for the vertices of a graph, from its normalised Laplacian L = I - D^-1/2 A D^-1/2.

#include "sdlc/solvers/cg.h"
#include "sdlc/solvers/lanczos.h"

namespace sdlc::solvers {

struct EmbeddingOptions {
  Scalar<double> tol = 1e-6; ///< For the relative residual of each eigenvector, or of each solve.
  Index maxit = 10000;
  Index seed = 0;
};

template <class T> struct Embedding {
  Matrix<T> embedding; ///< The columns are orthonormal, and orthogonal to constants, when weighted by degree.
  Vector<T> values;    ///< The Rayleigh quotient of each in L.
  Index iterations;
  Scalar<double> residual;
  Index status;
};

/// A is averaged with its transpose, and its diagonal is ignored. A vertex without edges counts as having degree 1.
template <StoredMatrix Data> class Laplacian {
  using T = typename Data::value_type;

public:
  Laplacian(const Data &A, const Index &k) {
    const Index n = A.shape(0);
    require(n == A.shape(1), "A is {} x {}, but the adjacency matrix of a graph is square", n, A.shape(1));
    require(k >= 1 && k < n, "k is {}, but it must be from 1 to {}, as the graph has {} vertices", k, n - 1, n);
    if constexpr (std::is_same_v<Data, Sparse<T>>) {
      links = A + transpose(A);
      links = with_data(links, where(links.row() == links.col(), 0, links.data()));
    } else {
      links = where(eye<bool>(n), 0, A + transpose(A));
    }
    const Vector<T> degrees = sum(links, 1) / 2;
    require(isfinite(degrees), "A has a NaN or an infinity");
    require(min(links) >= 0, "A has a negative weight");
    require(any(degrees > 0), "the graph has no edges");
    scales = expand_dims(where(degrees > 0, 1 / sqrt(degrees), 1), 1);
    constant = expand_dims(sqrt(degrees / sum(degrees)), 1);
    links = links * scales * transpose(scales / 2);
  }

  template <class X> X operator()(const X &x) const { return x - matmul(links, x); }

  Data links;
  Matrix<T> scales;   ///< D^-1/2, as a column.
  Matrix<T> constant; ///< The eigenvector that constants give, as a column.
};

/// The eigenvectors of the k smallest eigenvalues of L, beside the constant one, times D^-1/2.
template <StoredMatrix Data, class T = typename Data::value_type>
Embedding<T> spectral_embedding(const Data &A, const Index &k, const EmbeddingOptions &options = {}) {
  const Laplacian L(A, k);
  require(options.tol >= 0 && options.maxit >= 0, "tol and maxit must not be negative");
  Random rng(options.seed);

  // This Chebyshev polynomial in L is small from `cut` to 2, where the spectrum ends, and rises towards 0. Its products
  // cost less than Lanczos steps do. A few steps with degree 1 show where the cut can be.
  Scalar<T> cut = 1;
  Index degree = 1;
  const auto filter = [&](const Matrix<T> &X) {
    Matrix<T> before = X, current = X;
    for (auto j : range(degree)) {
      const Scalar<T> weight = where(j == 0, T{1}, 2), slope = weight / (2 - cut);
      const Matrix<T> next = slope * (cut * current + 2 * matmul(L.links, current)) - (weight - 1) * before;
      before = current;
      current = next;
    }
    return current + 2 * X;
  };
  Eigenpairs<T> found{zeros<T>(k), zeros<T>(A.shape(0), 0), 0, false};
  Index iterations = 0;
  for (auto stage : range(2)) {
    const Index steps = where(stage == 0, minimum(options.maxit, floor_divide(k, 2) + 8), options.maxit - iterations);
    found = largest_eigenpairs(filter, L.constant, k,
                               {options.tol, steps, kNarrowBlock<T>, 0.0, 16 * degree * A.shape(0)}, rng);
    iterations += found.iterations;
    break_if(found.converged || stage == 1);
    const Scalar<T> wanted = 1.5 * (5 - found.values(k - 1)) / 2; // Ritz values bound eigenvalues from the inside.
    cut = clip(wanted, 1e-3, 1);
    degree = where(wanted > 1, 1, astype<int64_t>(std::acosh(100.0) / acosh((2 + cut) / (2 - cut))));
  }

  const Matrix<T> V = found.vectors, LV = L(V), embedding = V * L.scales;
  const Vector<T> values = sum(V * LV, 0);
  const Scalar<double> residual = sqrt(max(sum(square(LV - V * values), 0)));
  const Scalar<bool> confirmed = residual <= maximum(10 * options.tol, std::sqrt(kRounding<T>));
  return {embedding * column_signs(embedding), values, iterations, residual,
          where(found.converged, where(confirmed, status::converged, status::stagnated), status::iteration_limit)};
}

/// Coordinates that resolve the graph near some vertices: semi-supervised eigenvectors. Each minimises x^T (L +
/// locality) x, given its correlation with the seeds, among the vectors orthogonal to those before. The first is
/// personalised PageRank over the degrees, less a constant. As `locality` falls, they spread over the graph.
template <StoredMatrix Data, class T = typename Data::value_type>
Embedding<T> seeded_embedding(const Data &A, const Vector<int64_t> &seeds, const Index &k,
                              const Scalar<double> &locality, const EmbeddingOptions &options = {}) {
  const Laplacian L(A, k);
  const Index n = A.shape(0);
  require(seeds.size() > 0 && all(seeds >= 0 && seeds < n), "seeds must be one or more vertices, from 0 to {}", n - 1);
  require(locality > 0, "locality is {}, but it must be positive", locality);
  Random rng(options.seed);
  Vector<T> indicator = zeros<T>(n);
  indicator(seeds) = 1;

  // They are what Gram-Schmidt makes of M^-1 s, M^-2 s, ..., where M = L + locality.
  const auto shifted = [&](const Vector<T> &y) { return L(y) + astype<T>(locality) * y; };
  Matrix<T> V = L.constant, x = expand_dims(indicator, 1) / L.scales;
  x -= V * sum(V * x);
  Embedding<T> result{zeros<T>(n, k), zeros<T>(k), 0, 0.0, status::converged};
  for (auto t : range(k)) {
    auto solution = cg(shifted, x(slice(), 0), {.tol = options.tol, .maxit = options.maxit});
    x = orthonormalize<T>(expand_dims(solution.x, 1), V, rng);
    V = concat({V, x}, 1);
    result.iterations += solution.iterations;
    result.residual = maximum(result.residual, solution.residual);
    result.status = maximum(result.status, solution.status);
  }
  const Matrix<T> found = V(slice(), slice(1, end)), embedding = found * L.scales;
  result.embedding = embedding * where(matmul(indicator, found / L.scales) < 0, T{-1}, 1);
  result.values = sum(found * L(found), 0);
  return result;
}

} // namespace sdlc::solvers
