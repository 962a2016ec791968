// Loops whose bodies print, check, branch, draw and leave in the middle.
#include <sdlc/sdlc.h>
using namespace sdlc;

using Real = Scalar<double>;
using Vec = Vector<double>;

// Conjugate gradients in another order and grouping. It keeps a history, and fails at the iteration `fail_at`.
auto chatty(Sparse<double> A, Vec b, Real tol, Index maxit, Index fail_at) {
  Random rng(1);
  Vec x = zeros_like(b), r = b, p = zeros_like(b), history = zeros<double>(0);
  Real old = 1.0, draws = 0.0;
  for (auto i : range(maxit)) {
    print("start {}", i);
    draws += rng.random<double>();
    Real square = sum(r * r);
    if_then(i % 3 == 0, [&] { print("third {}: {}", i, dot(r, r) < 1.0); });
    history = concat({history, square * ones<double>(1)});
    if_then(i > 0, [&] { break_if(sqrt(square) <= tol); });
    p = (square * p + old * r) / old;
    Vec q = matmul(A, p);
    Real curvature = dot(q, p);
    require(curvature > 0.0 && i != fail_at, "iteration {} fails", i);
    r = r - (q / curvature) * square;
    x = square / curvature * p + x;
    old = square;
    print("end {}", i);
  }
  return std::tuple{x, history, draws, rng.random<double>()};
}
SDLC_EXPORT(chatty, inputs("A", "b", "tol", "maxit", "fail_at"), outputs("x", "history", "draws", "next"));

// Coordinate descent in a given order, which skips the steps that change nothing, and stops at `stop_at`.
auto ordered(Matrix<float> A, Vector<float> b, Vector<int64_t> order, Index stop_at) {
  Vector<float> x = zeros<float>(A.shape(1)), r = b;
  Index moves = 0;
  for (auto i : range(order.shape(0))) {
    break_if(i == stop_at);
    Index j = order(i);
    print("column {}", j);
    Scalar<float> next = maximum(x(j) + dot(A(slice(), j), r) / dot(A(slice(), j), A(slice(), j)), 0.0);
    if_then(next > 0.0 || x(j) > 0.0, [&] {
      r -= (next - x(j)) * A(slice(), j);
      x(j) = next;
      moves += 1;
    });
  }
  return std::tuple{x, r, moves};
}
SDLC_EXPORT(ordered, inputs("A", "b", "order", "stop_at"), outputs("x", "r", "moves"));

// Arnoldi's method with modified Gram-Schmidt, whose inner loop has a reduction for each earlier vector.
auto arnoldi(Sparse<double> A, Vec b, Index steps) {
  Matrix<double> V = zeros<double>(steps + 1, b.shape(0)), H = zeros<double>(steps + 1, steps);
  V(0) = b / linalg::norm(b);
  for (auto j : range(steps)) {
    Vec w = matmul(A, V(j));
    for (auto i : range(j + 1)) {
      H(i, j) = dot(V(i), w);
      w -= H(i, j) * V(i);
    }
    H(j + 1, j) = linalg::norm(w);
    V(j + 1) = w / H(j + 1, j);
  }
  return H;
}
SDLC_EXPORT(arnoldi, inputs("A", "b", "steps"), outputs("H"));
