// Loops whose time on many ranks is that of their reductions.
#include <sdlc/sdlc.h>
using namespace sdlc;

// Coordinate descent for the lasso, in random order.
auto descent(Matrix<double> A, Vector<double> b, Scalar<double> lambda, Index steps) {
  Random rng(1);
  Vector<double> x = zeros<double>(A.shape(1)), r = b;
  for (auto i : range(steps)) {
    Index j = rng.integers(0, A.shape(1));
    Vector<double> a = A(slice(), j);
    auto norm2 = dot(a, a);
    auto z = norm2 * x(j) + dot(a, r);
    Scalar<double> next = sign(z) * maximum(abs(z) - lambda, 0.0) / norm2;
    r -= (next - x(j)) * a;
    x(j) = next;
  }
  return x;
}
SDLC_EXPORT(descent, inputs("A", "b", "lambda", "steps"), outputs("x"));

// The pipelined conjugate gradients of Ghysels and Vanroose, with one reduction in each iteration.
auto pipelined_cg(Sparse<double> A, Vector<double> b, Scalar<double> tol, Index maxit) {
  Vector<double> x = zeros_like(b), r = b, w = matmul(A, r), z = x, s = x, p = x;
  Scalar<double> old = 1.0, alpha = 1.0;
  auto stop = tol * tol * dot(b, b);
  for (auto i : range(maxit)) {
    Scalar<double> gamma = dot(r, r), delta = dot(w, r);
    Vector<double> q = matmul(A, w);
    Scalar<double> beta = where(i > 0, gamma / old, 0.0);
    alpha = gamma / (delta - beta * gamma / alpha);
    z = q + beta * z;
    s = w + beta * s;
    p = r + beta * p;
    x += alpha * p;
    r -= alpha * s;
    w -= alpha * z;
    old = gamma;
    // An exit between the two sums would keep them apart.
    break_if(gamma <= stop);
  }
  return x;
}
SDLC_EXPORT(pipelined_cg, inputs("A", "b", "tol", "maxit"), outputs("x"));

// Accelerated proximal gradients for the lasso.
auto fista(Matrix<double> A, Vector<double> b, Scalar<double> lambda, Index steps) {
  Scalar<double> rate = 1.0 / sum(A * A), t = 1.0;
  Vector<double> x = zeros<double>(A.shape(1)), y = x;
  for (auto i : range(steps)) {
    auto z = y - rate * matmul(transpose(A), matmul(A, y) - b);
    Vector<double> next = sign(z) * maximum(abs(z) - rate * lambda, 0.0);
    Scalar<double> later = (1.0 + sqrt(1.0 + 4.0 * t * t)) / 2.0;
    y = next + (t - 1.0) / later * (next - x);
    x = next;
    t = later;
  }
  return x;
}
SDLC_EXPORT(fista, inputs("A", "b", "lambda", "steps"), outputs("x"));
