#pragma once

#include "sdlc/solvers/preconditioners.h"

namespace sdlc::solvers {

/// Removes from w its parts along the orthonormal rows of `basis`. Returns their sizes, and the length of what is left.
///
/// Classical Gram-Schmidt needs two reductions whatever the number of rows. It runs again only if Pythagoras' theorem
/// fails, which shows cancellation in w and a loss of orthogonality among the rows alike.
template <class T> std::pair<Vector<T>, Scalar<T>> orthogonalize(Vector<T> &w, const Matrix<T> &basis) {
  const Scalar<T> whole = dot(w, w);
  Vector<T> h = matmul(basis, w);
  w -= matmul(h, basis);
  Scalar<T> left = dot(w, w);
  if_then(abs(whole - dot(h, h) - left) + kRounding<T> * whole > std::pow(kRounding<T>, 0.6) * left, [&] {
    const Vector<T> rest = matmul(basis, w);
    w -= matmul(rest, basis);
    h += rest;
    left = dot(w, w);
  });
  return {h, sqrt(left)};
}

/// Restarted GMRES (Saad and Schultz), for any square A, preconditioned on the right. An iteration is one product.
template <ArrayLike B, class Field = array_of<B>, Operator<Field> Op, Operator<Field> Pre = std::identity>
Solution<Field> gmres(const Op &A, const B &b, const KrylovOptions<Field> &options = {}, const Pre &M = {}) {
  using T = Field::value_type;
  require(options.restart >= 1, "restart is {}, but must be at least 1", options.restart);
  return restarted(A, Field(b), options, Needs::nothing, [&](const Field &r, Cycle &cycle) {
    const Index m = minimum(minimum(options.restart, cycle.budget), r.size());
    Matrix<T> V = empty<T>(m, r.size()); // An orthonormal basis, by rows
    Matrix<T> R = zeros<T>(m, m);        // The columns of the Hessenberg matrix, once rotations make it triangular
    Vector<T> cosine = zeros<T>(m), sine = cosine, g = cosine, w = ravel(r);
    Scalar<T> below = 1, residual = 1, largest = 0;
    for (auto j : range(m)) {
      cycle.check(abs(residual));
      V(j) = w * (1 / below);
      w = ravel(product(A, product(M, reshape(w, r.shape())))) * (1 / below);
      Vector<T> h;
      std::tie(h, below) = orthogonalize<T>(w, V(slice(0, j + 1)));

      for (auto i : range(j)) {
        const Scalar<T> upper = h(i), lower = h(i + 1);
        h(i) = cosine(i) * upper + sine(i) * lower;
        h(i + 1) = cosine(i) * lower - sine(i) * upper;
      }
      const Scalar<T> pivot = hypot(h(j), below);
      largest = maximum(largest, maximum(pivot, length(h)));
      cycle.stop_if(!(pivot > kRounding<T> * largest), where(isfinite(pivot), status::breakdown, status::not_finite));
      cosine(j) = h(j) / pivot;
      sine(j) = below / pivot;
      h(j) = pivot;
      R(slice(0, j + 1), j) = h;
      g(j) = cosine(j) * residual;
      residual *= -sine(j);
      cycle.steps += 1;
    }
    const auto used = slice(0, cycle.steps);
    return product(M, reshape(matmul(linalg::solve_triangular(R(used, used), g(used)), V(used)), r.shape()));
  });
}

} // namespace sdlc::solvers
