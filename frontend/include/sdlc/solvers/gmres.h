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
  const Index m = maximum(minimum(minimum(options.restart, options.maxit), b.size()), 0);
  Matrix<T> V = empty<T>(m, b.size()); // An orthonormal basis, by rows
  return restarted(A, Field(b), options, Needs::nothing, [&](const Field &r, Cycle &cycle) {
    Matrix<T> H = zeros<T>(m + 1, m); // A M in that basis
    // The unit vector that is orthogonal to H's columns. Its first element is the least residual that they can leave.
    Vector<T> normal = ones<T>(1), w = ravel(r);
    Scalar<T> below = 1, largest = 0;
    for (auto j : range(minimum(m, cycle.budget))) {
      cycle.check(abs(normal(0)));
      V(j) = w * (1 / below);
      w = ravel(product(A, product(M, reshape(w, r.shape())))) * (1 / below);
      Vector<T> h;
      std::tie(h, below) = orthogonalize<T>(w, V(slice(0, j + 1)));
      H(slice(0, j + 1), j) = h;
      H(j + 1, j) = below;

      const Scalar<T> along = dot(normal, h), pivot = hypot(along, below);
      largest = maximum(largest, hypot(length(h), below));
      cycle.stop_if(!(pivot > 4 * kRounding<T> * largest),
                    where(isfinite(pivot), status::breakdown, status::not_finite));
      normal = concat({Vector<T>(-below / pivot * normal), full<T>(1, along / pivot)});
      cycle.steps += 1;
    }
    const auto used = slice(0, cycle.steps);
    const auto [Q, R] = linalg::qr(H(slice(0, cycle.steps + 1), used));
    return product(M, reshape(matmul(linalg::solve_triangular(R, Q(0)), V(used)), r.shape()));
  });
}

} // namespace sdlc::solvers
