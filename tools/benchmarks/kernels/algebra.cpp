// Dense linear algebra.

#include <sdlc/sdlc.h>
using namespace sdlc;

auto gemver(Matrix<double> A, Vector<double> u1, Vector<double> v1, Vector<double> u2, Vector<double> v2,
            Vector<double> y, Vector<double> z) {
  Matrix<double> B = A + expand_dims(u1, 1) * v1 + expand_dims(u2, 1) * v2;
  Vector<double> x = 1.2 * matmul(y, B) + z;
  Vector<double> w = 1.5 * matmul(B, x);
  return std::tuple{B, x, w};
}
SDLC_EXPORT(gemver, inputs("A", "u1", "v1", "u2", "v2", "y", "z"), outputs("B", "x", "w"));

auto atax(Matrix<double> A, Vector<double> x) { return matmul(transpose(A), matmul(A, x)); }
SDLC_EXPORT(atax, inputs("A", "x"), outputs("y"));

auto bicg(Matrix<double> A, Vector<double> p, Vector<double> r) { return std::tuple{matmul(A, p), matmul(r, A)}; }
SDLC_EXPORT(bicg, inputs("A", "p", "r"), outputs("q", "s"));

auto gesummv(Matrix<double> A, Matrix<double> B, Vector<double> x) { return 1.5 * matmul(A, x) + 1.2 * matmul(B, x); }
SDLC_EXPORT(gesummv, inputs("A", "B", "x"), outputs("y"));

auto mvt(Matrix<double> A, Vector<double> x1, Vector<double> x2, Vector<double> y1, Vector<double> y2) {
  x1 += matmul(A, y1);
  x2 += matmul(transpose(A), y2);
  return std::tuple{x1, x2};
}
SDLC_EXPORT(mvt, inputs("A", "x1", "x2", "y1", "y2"), outputs("x1", "x2"));

/// The class probabilities from a network with two hidden layers.
auto mlp(Matrix<float> x, Matrix<float> W1, Vector<float> b1, Matrix<float> W2, Vector<float> b2, Matrix<float> W3,
         Vector<float> b3) {
  auto first = maximum(matmul(x, W1) + b1, 0.0);
  auto second = maximum(matmul(first, W2) + b2, 0.0);
  auto scores = matmul(second, W3) + b3;
  auto weights = exp(scores - max(scores, 1, keepdims));
  return weights / sum(weights, 1, keepdims);
}
SDLC_EXPORT(mlp, inputs("x", "W1", "b1", "W2", "b2", "W3", "b3"), outputs("p"));

auto batched_cholesky(Array<double, 3> A) { return linalg::cholesky(A); }
SDLC_EXPORT(batched_cholesky, inputs("A"), outputs("L"));
